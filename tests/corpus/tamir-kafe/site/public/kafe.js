const bildiri = document.querySelector("#bildiri");
const csrf = document.querySelector('meta[name="csrf"]').content;

async function gonder(adres, govde = {}) {
  const yanit = await fetch(adres, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": csrf },
    body: JSON.stringify(govde),
  });
  const sonuc = await yanit.json();
  if (!yanit.ok) throw new Error(sonuc.hata);
  return sonuc;
}

for (const dugme of document.querySelectorAll(".ustlen")) {
  dugme.addEventListener("click", async () => {
    const satir = dugme.closest("tr");
    try {
      const sonuc = await gonder(`/api/isler/${dugme.dataset.no}/ustlen`);
      satir.querySelector(".durum").textContent = sonuc.durum;
      satir.querySelector(".usta").textContent = sonuc.usta;
      dugme.remove();
      bildiri.textContent = "İş artık sizde.";
    } catch (hata) {
      bildiri.textContent = hata.message;
    }
  });
}

const notFormu = document.querySelector("#not-formu");
notFormu?.addEventListener("submit", async (olay) => {
  olay.preventDefault();
  try {
    const not = await gonder(`/api/isler/${notFormu.dataset.no}/notlar`, { metin: notFormu.elements.metin.value });
    const madde = document.createElement("li");
    madde.textContent = `${not.yazan}: ${not.metin}`;
    document.querySelector("#notlar").append(madde);
    notFormu.reset();
  } catch (hata) {
    bildiri.textContent = hata.message;
  }
});
