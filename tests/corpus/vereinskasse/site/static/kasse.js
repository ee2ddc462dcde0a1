for (const formular of document.querySelectorAll('form[data-frage]')) {
  formular.addEventListener('submit', (ereignis) => {
    if (!confirm(formular.dataset.frage)) ereignis.preventDefault();
  });
}

const fahrt = document.getElementById('fahrt');
if (fahrt) {
  fahrt.addEventListener('input', () => {
    const km = Number(fahrt.elements.km.value) * (fahrt.elements.rueckfahrt.checked ? 2 : 1);
    const betrag = (km * Number(fahrt.dataset.satz)) / 100;
    document.getElementById('summe').textContent = betrag.toFixed(2).replace('.', ',') + ' €';
    document.getElementById('abrechnen').disabled = !(km > 0);
  });
}
