const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const DOSYA = path.join(__dirname, "veri", "kafe.json");

const KATEGORILER = { elektrik: "Elektrikli aletler", bisiklet: "Bisiklet", tekstil: "Giyim", mobilya: "Ahşap eşya" };
const SONUCLAR = { onarildi: "Onarıldı", kismen: "Kısmen onarıldı", olmadi: "Onarılamadı" };
const DURUMLAR = { bekliyor: "Sırada", tezgahta: "Tezgâhta", bitti: "Tamamlandı", iptal: "İptal edildi" };

function oku() {
  return JSON.parse(fs.readFileSync(DOSYA, "utf8"));
}

function yaz(veri) {
  fs.mkdirSync(path.dirname(DOSYA), { recursive: true });
  fs.writeFileSync(`${DOSYA}.tmp`, JSON.stringify(veri, null, 2));
  fs.renameSync(`${DOSYA}.tmp`, DOSYA);
}

function ozet(parola, tuz) {
  return crypto.pbkdf2Sync(parola, tuz, 500, 32, "sha256").toString("hex");
}

function acikMi(is) {
  return is.durum === "bekliyor" || is.durum === "tezgahta";
}

// İlk gelen ilk bakılır.
function kuyruk(veri, kategori) {
  return veri.isler
    .filter(acikMi)
    .filter((is) => !kategori || is.kategori === kategori)
    .sort((a, b) => a.no - b.no);
}

function kisininIsleri(veri, kisi) {
  return veri.isler.filter((is) => is.sahip === kisi.id || is.usta === kisi.id);
}

module.exports = { KATEGORILER, SONUCLAR, DURUMLAR, oku, yaz, ozet, acikMi, kuyruk, kisininIsleri };
