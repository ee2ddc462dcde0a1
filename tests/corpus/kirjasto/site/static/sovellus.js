const ikkuna = document.getElementById("palautus");
if (ikkuna) {
  const lomake = ikkuna.querySelector("form");
  for (const nappi of document.querySelectorAll("button.palauta")) {
    nappi.addEventListener("click", () => {
      lomake.reset();
      lomake.elements.laina.value = nappi.dataset.laina;
      document.getElementById("palautettava").textContent = nappi.dataset.nimi;
      ikkuna.showModal();
    });
  }
  document.getElementById("peru").addEventListener("click", () => ikkuna.close());
}

for (const kentta of document.querySelectorAll("[data-laskuri]")) {
  kentta.addEventListener("input", () => {
    document.getElementById(kentta.dataset.laskuri).textContent = `${kentta.value.length}/${kentta.maxLength}`;
  });
}
