const { KATEGORILER, SONUCLAR, DURUMLAR, acikMi } = require("./store");

const KACIS = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
const e = (deger) => String(deger ?? "").replace(/[&<>"']/g, (harf) => KACIS[harf]);
const lira = (kurus) => `${(kurus / 100).toFixed(2).replace(".", ",")} TL`;
const jeton = (req) => `<input type="hidden" name="_csrf" value="${req.oturum.csrf}">`;
const kisiBul = (req, id) => req.veri.kisiler.find((kisi) => kisi.id === id);
const uyari = (hata) => (hata ? `<p role="alert" class="hata">${e(hata)}</p>` : "");

function secenekler(liste, secili) {
  return Object.entries(liste)
    .map(([kod, ad]) => `<option value="${kod}"${kod === secili ? " selected" : ""}>${ad}</option>`)
    .join("");
}

function sayfa(req, baslik, govde) {
  const bildiri = req.oturum.bildiri;
  req.oturum.bildiri = null;
  const menu = req.kisi
    ? `<a href="/isler/yeni">Eşya getir</a> <a href="/islerim">İşlerim</a> <a href="/profil">Profil</a>
       ${req.kisi.rol === "gonullu" ? '<a href="/rapor">Gün sonu</a>' : ""}
       <form method="post" action="/cikis">${jeton(req)}<button>Çıkış</button></form>`
    : '<a href="/giris">Giriş</a>';
  return `<!doctype html>
<html lang="tr"><head><meta charset="utf-8"><meta name="csrf" content="${req.oturum.csrf}">
<title>${e(baslik)} · Moda Tamir Kafe</title><link rel="stylesheet" href="/stil.css"></head>
<body><nav><a href="/">Kuyruk</a> ${menu}</nav>
<main><h1>${e(baslik)}</h1><p id="bildiri" role="status">${e(bildiri)}</p>${govde}</main>
<script src="/kafe.js"></script></body></html>`;
}

function giris(req, hata) {
  return sayfa(req, "Hoş geldiniz", `${uyari(hata)}<form method="post" action="/giris">${jeton(req)}
    <label>Kullanıcı adı <input name="kullanici" required></label>
    <label>Parola <input name="parola" type="password" required></label>
    <button>Oturum aç</button></form>`);
}

function kuyruk(req, isler, kategori) {
  const satirlar = isler.map((is) => {
    const alinabilir = req.kisi?.rol === "gonullu" && is.durum === "bekliyor";
    return `<tr><td>${is.no}</td><td>${e(is.esya)}</td><td>${KATEGORILER[is.kategori]}</td>
      <td class="durum">${DURUMLAR[is.durum]}</td><td class="usta">${e(kisiBul(req, is.usta)?.ad)}</td>
      <td>${alinabilir ? `<button type="button" class="ustlen" data-no="${is.no}">Üstlen</button>` : ""}</td></tr>`;
  });
  return sayfa(req, "Tamir sırası", `<form method="get" action="/">
    <label for="masa">Masa</label>
    <select id="masa" name="kategori"><option value="">Hepsi</option>${secenekler(KATEGORILER, kategori)}</select>
    <button>Süz</button></form>
    <table><tr><th>No</th><th>Eşya</th><th>Tür</th><th>Durum</th><th>Usta</th><th></th></tr>${satirlar.join("")}</table>
    ${isler.length ? "" : "<p>Bekleyen eşya yok.</p>"}`);
}

function yeniIs(req, form = {}, hata = "") {
  return sayfa(req, "Eşya kaydı", `${uyari(hata)}<form method="post" action="/isler">${jeton(req)}
    <label>Eşyanın adı <input name="esya" value="${e(form.esya)}" required></label>
    <label for="tur">Tür</label><select id="tur" name="kategori">${secenekler(KATEGORILER, form.kategori)}</select>
    <label for="ariza">Arıza</label><textarea id="ariza" name="ariza">${e(form.ariza)}</textarea>
    <button>Sıraya ekle</button></form>`);
}

function islerim(req, isler) {
  const maddeler = isler.map((is) => `<li><a href="/isler/${is.no}">${e(is.esya)}</a> (${DURUMLAR[is.durum]})</li>`);
  return sayfa(req, "Kayıtlarım", isler.length ? `<ul>${maddeler.join("")}</ul>` : "<p>Henüz kaydınız yok.</p>");
}

function isDetayi(req, is, hata) {
  const sahip = kisiBul(req, is.sahip);
  const notlar = is.notlar.map((not) => `<li>${e(kisiBul(req, not.yazan).ad)}: ${e(not.metin)}</li>`);
  const notFormu = `<form id="not-formu" data-no="${is.no}">
    <label>Notunuz <input name="metin" required></label><button>Not ekle</button></form>`;
  const bitirFormu = `<h2>Tamiri bitir</h2><form method="post" action="/isler/${is.no}/bitir">${jeton(req)}
    <label for="sonuc">Sonuç</label><select id="sonuc" name="sonuc">${secenekler(SONUCLAR)}</select>
    <label>Süre (dakika) <input name="dakika" type="number" required></label>
    <label>Parça bedeli (TL) <input name="bedel" inputmode="decimal" value="0"></label>
    <button>İşi kapat</button></form>`;
  const birakFormu = `<form method="post" action="/isler/${is.no}/birak">${jeton(req)}
    <button>Sıraya geri bırak</button></form>`;
  const iptalFormu = `<form method="post" action="/isler/${is.no}/iptal">${jeton(req)}
    <button>Kaydı geri çek</button></form>`;
  return sayfa(req, `${is.no} · ${is.esya}`, `${uyari(hata)}
    <p>${KATEGORILER[is.kategori]} · ${DURUMLAR[is.durum]}</p><p>${e(is.ariza)}</p>
    <p>Getiren: ${e(sahip.ad)}, ${e(sahip.telefon)}</p>
    ${is.durum === "bitti" ? `<p>${SONUCLAR[is.sonuc]}, ${is.dakika} dakika, parça ${lira(is.kurus)}</p>` : ""}
    <h2>Notlar</h2><ul id="notlar">${notlar.join("")}</ul>${acikMi(is) ? notFormu : ""}
    ${is.durum === "tezgahta" && is.usta === req.kisi.id ? bitirFormu + birakFormu : ""}
    ${is.durum === "bekliyor" && is.sahip === req.kisi.id ? iptalFormu : ""}`);
}

function profil(req, hata) {
  return sayfa(req, req.kisi.ad, `${uyari(hata)}<form method="post" action="/profil">${jeton(req)}
    <label>Cep telefonu <input name="telefon" value="${e(req.kisi.telefon)}"></label><button>Kaydet</button></form>`);
}

function rapor(req, bitenler) {
  const topla = (alan) => bitenler.reduce((toplam, is) => toplam + is[alan], 0);
  return sayfa(req, "Gün sonu raporu",
    `<p>${bitenler.length} iş, ${topla("dakika")} dakika emek, ${lira(topla("kurus"))} parça bedeli.</p>`);
}

module.exports = { sayfa, giris, kuyruk, yeniIs, islerim, isDetayi, profil, rapor };
