for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!window.confirm(form.dataset.confirm)) event.preventDefault();
  });
}

const trip = document.querySelector("#resa");
if (trip) {
  const distance = () => trip.elements.slut.valueAsNumber - trip.elements.start.valueAsNumber;
  const output = document.querySelector("#stracka");
  trip.addEventListener("input", () => {
    output.textContent = distance() > 0 ? `${distance()} km` : "";
  });
  trip.addEventListener("submit", (event) => {
    if (distance() <= 0) {
      event.preventDefault();
      output.textContent = "Kontrollera mätarställningen.";
    }
  });
}
