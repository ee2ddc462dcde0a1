const crypto = require("node:crypto");
const { ozet, yaz } = require("./store");

function kisi(id, kullanici, ad, rol, telefon) {
  const tuz = crypto.randomBytes(8).toString("hex");
  return { id, kullanici, ad, rol, telefon, tuz, parola: ozet(`${kullanici}-tornavida`, tuz) };
}

function is(no, sahip, esya, kategori, ariza, ek = {}) {
  return { no, sahip, esya, kategori, ariza, durum: "bekliyor", usta: null, notlar: [], ...ek };
}

yaz({
  kisiler: [
    kisi(1, "ayse", "Ayşe Demir", "gonullu", "05550000001"),
    kisi(2, "murat", "Murat Işık", "gonullu", "05550000002"),
    kisi(3, "zeynep", "Zeynep Çelik", "ziyaretci", "05550000003"),
    kisi(4, "can", "Can Öztürk", "ziyaretci", "05550000004"),
  ],
  isler: [
    is(101, 4, "Masa lambası", "elektrik", "Düğmesi temassızlık yapıyor.", {
      durum: "bitti", usta: 2, sonuc: "onarildi", dakika: 20, kurus: 3500,
    }),
    is(102, 3, "Çay makinesi", "elektrik", "Suyu ısıtmıyor.", {
      durum: "tezgahta", usta: 1, notlar: [{ yazan: 1, metin: "Termostat değişecek." }],
    }),
    is(103, 4, "Sallanan sandalye", "mobilya", "Arka ayağı çatlak.", { durum: "tezgahta", usta: 2 }),
    is(104, 3, "Yün palto", "tekstil", "Astarı sökülmüş."),
    is(105, 4, "Katlanır bisiklet", "bisiklet", "Arka fren tutmuyor."),
  ],
});
