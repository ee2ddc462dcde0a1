const form = document.querySelector("#ticket-form");

function showTotal() {
  const pence = Number(form.elements.adults.value) * 850 + Number(form.elements.children.value) * 350;
  document.querySelector("#total").textContent = `Total: £${(pence / 100).toFixed(2)}`;
}

form.addEventListener("input", showTotal);
showTotal();
