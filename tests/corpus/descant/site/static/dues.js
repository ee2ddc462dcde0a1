import { api, attempt, button, fillTable, onSubmit } from "./common.js";

const pounds = (pence) => `£${(pence / 100).toFixed(2)}`;

function actions(payment, dues) {
  if (payment.confirmed) return [];
  const buttons = [];
  if (payment.member_id === dues.me) {
    const withdraw = () => api("DELETE", `/payments/${payment.id}`);
    buttons.push(button("Withdraw", () => attempt(withdraw, draw, "Payment withdrawn.")));
  }
  if (dues.officer) {
    const approve = () => api("POST", `/payments/${payment.id}/confirm`);
    buttons.push(button("Confirm", () => attempt(approve, draw, "Payment confirmed.")));
  }
  return buttons;
}

async function draw() {
  const dues = await api("GET", "/dues");
  document.querySelector("#owing").textContent = pounds(dues.owing);
  const state = (p) => (p.confirmed ? "received" : "pending");
  fillTable(dues.payments.map((p) => [p.name, pounds(p.pence), p.method, p.reference, state(p), actions(p, dues)]));
}

onSubmit("#payment", (fields) => {
  attempt(() => api("POST", "/payments", fields), draw, "Payment reported.");
});

draw();
