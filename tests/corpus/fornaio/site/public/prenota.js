const modulo = document.querySelector("#prenotazione");
const pezzi = modulo.querySelector("#pezzi");

function aggiorna() {
  const totale = (Number(pezzi.value) * Number(modulo.dataset.prezzo)) / 100;
  modulo.querySelector("#totale").textContent = `${totale.toFixed(2).replace(".", ",")} €`;
  modulo.querySelector("button").disabled = !pezzi.checkValidity();
}

pezzi.addEventListener("input", aggiorna);
aggiorna();
