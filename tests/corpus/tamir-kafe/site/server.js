const crypto = require("node:crypto");
const path = require("node:path");
const express = require("express");
const store = require("./store");
const views = require("./views");

const ACIK_KAYIT_SINIRI = 3;
const TEZGAH_SINIRI = 2;
const oturumlar = new Map();
const app = express();

const metin = (deger) => (typeof deger === "string" ? deger.trim() : "");

function oturumAc(res, kisiId) {
  const id = crypto.randomBytes(18).toString("hex");
  const oturum = { id, kisiId, csrf: crypto.randomBytes(18).toString("hex") };
  oturumlar.set(id, oturum);
  res.cookie("oturum", id, { httpOnly: true, sameSite: "lax" });
  return oturum;
}

function reddet(req, res, kod, hata) {
  if (req.path.startsWith("/api/")) return res.status(kod).json({ hata });
  res.status(kod).send(views.sayfa(req, hata, ""));
}

function kaydet(req, res, bildiri, adres) {
  store.yaz(req.veri);
  req.oturum.bildiri = bildiri;
  res.redirect(303, adres);
}

// "42,50" ya da "42.5" → 4250. Geçersizse null.
function kurusaCevir(yazi) {
  if (!/^\d{1,4}([.,]\d{1,2})?$/.test(yazi)) return null;
  return Math.round(Number(yazi.replace(",", ".")) * 100);
}

function girisGerekli(req, res, next) {
  if (req.kisi) return next();
  if (req.path.startsWith("/api/")) return reddet(req, res, 401, "Önce oturum açın.");
  res.redirect(303, "/giris");
}

function gonulluGerekli(req, res, next) {
  if (req.kisi.rol !== "gonullu") return reddet(req, res, 403, "Yalnızca gönüllüler içindir.");
  next();
}

function isiYukle(req, res, next) {
  const is = req.veri.isler.find((aday) => aday.no === Number(req.params.no));
  if (!is) return reddet(req, res, 404, "Böyle bir kayıt yok.");
  if (req.kisi.rol !== "gonullu" && is.sahip !== req.kisi.id) return reddet(req, res, 403, "Bu kayıt sizin değil.");
  req.kayit = is;
  next();
}

function ustasiGerekli(req, res, next) {
  if (req.kayit.usta !== req.kisi.id) return reddet(req, res, 403, "Bu iş sizin tezgâhınızda değil.");
  if (req.kayit.durum !== "tezgahta") return reddet(req, res, 409, "Bu iş zaten kapanmış.");
  next();
}

app.disable("x-powered-by");
app.use((_req, res, next) => {
  res.set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
  res.set("X-Content-Type-Options", "nosniff");
  next();
});
app.use(express.static(path.join(__dirname, "public")));
app.use(express.urlencoded({ extended: false }));
app.use(express.json());
app.use((req, res, next) => {
  const id = /(?:^|; )oturum=(\w+)/.exec(req.headers.cookie ?? "")?.[1];
  req.oturum = oturumlar.get(id) ?? oturumAc(res, null);
  req.veri = store.oku();
  req.kisi = req.veri.kisiler.find((kisi) => kisi.id === req.oturum.kisiId);
  const jeton = req.body._csrf ?? req.get("X-CSRF-Token");
  if (req.method === "POST" && jeton !== req.oturum.csrf) return reddet(req, res, 403, "Sayfayı yenileyip deneyin.");
  next();
});

app.get("/", (req, res) => {
  const kategori = metin(req.query.kategori);
  res.send(views.kuyruk(req, store.kuyruk(req.veri, kategori), kategori));
});

app.get("/giris", (req, res) => res.send(views.giris(req)));

app.post("/giris", (req, res) => {
  const kisi = req.veri.kisiler.find((aday) => aday.kullanici === metin(req.body.kullanici));
  if (!kisi || store.ozet(metin(req.body.parola), kisi.tuz) !== kisi.parola) {
    return res.status(401).send(views.giris(req, "Kullanıcı adı ya da parola yanlış."));
  }
  oturumlar.delete(req.oturum.id);
  oturumAc(res, kisi.id);
  res.redirect(303, "/");
});

app.post("/cikis", (req, res) => {
  oturumlar.delete(req.oturum.id);
  res.clearCookie("oturum").redirect(303, "/");
});

app.get("/islerim", girisGerekli, (req, res) => {
  res.send(views.islerim(req, store.kisininIsleri(req.veri, req.kisi)));
});

app.get("/isler/yeni", girisGerekli, (req, res) => res.send(views.yeniIs(req)));

app.post("/isler", girisGerekli, (req, res) => {
  const form = { esya: metin(req.body.esya), kategori: metin(req.body.kategori), ariza: metin(req.body.ariza) };
  const acik = req.veri.isler.filter((is) => is.sahip === req.kisi.id && store.acikMi(is)).length;
  let hata = "";
  if (form.esya.length < 2 || form.esya.length > 60) hata = "Eşyanın adı 2 ile 60 karakter arasında olmalı.";
  else if (!Object.hasOwn(store.KATEGORILER, form.kategori)) hata = "Listeden bir tür seçin.";
  else if (!form.ariza || form.ariza.length > 500) hata = "Arızayı en çok 500 karakterle anlatın.";
  else if (acik >= ACIK_KAYIT_SINIRI) hata = `Aynı anda en çok ${ACIK_KAYIT_SINIRI} eşyanız sırada olabilir.`;
  if (hata) return res.status(422).send(views.yeniIs(req, form, hata));
  const no = Math.max(100, ...req.veri.isler.map((is) => is.no)) + 1;
  req.veri.isler.push({ no, sahip: req.kisi.id, ...form, durum: "bekliyor", usta: null, notlar: [] });
  kaydet(req, res, `Sıra numaranız: ${no}`, `/isler/${no}`);
});

app.get("/isler/:no", girisGerekli, isiYukle, (req, res) => res.send(views.isDetayi(req, req.kayit)));

app.post("/isler/:no/bitir", girisGerekli, isiYukle, ustasiGerekli, (req, res) => {
  const sonuc = metin(req.body.sonuc);
  const dakika = Number(req.body.dakika);
  const kurus = kurusaCevir(metin(req.body.bedel));
  let hata = "";
  if (!Object.hasOwn(store.SONUCLAR, sonuc)) hata = "Bir sonuç seçin.";
  else if (!Number.isInteger(dakika) || dakika < 1 || dakika > 240) hata = "Süre 1 ile 240 dakika arasında olmalı.";
  else if (kurus === null || kurus > 200000) hata = "Parça bedeli 0 ile 2000 TL arasında olmalı.";
  if (hata) return res.status(422).send(views.isDetayi(req, req.kayit, hata));
  Object.assign(req.kayit, { durum: "bitti", sonuc, dakika, kurus });
  kaydet(req, res, "İş kapatıldı, elinize sağlık.", `/isler/${req.kayit.no}`);
});

app.post("/isler/:no/birak", girisGerekli, isiYukle, ustasiGerekli, (req, res) => {
  Object.assign(req.kayit, { durum: "bekliyor", usta: null });
  kaydet(req, res, "İş sıraya döndü.", "/");
});

app.post("/isler/:no/iptal", girisGerekli, isiYukle, (req, res) => {
  if (req.kayit.sahip !== req.kisi.id) return reddet(req, res, 403, "Kaydı yalnızca sahibi geri çekebilir.");
  if (req.kayit.durum !== "bekliyor") return reddet(req, res, 409, "Bu kayıt artık geri çekilemez.");
  req.kayit.durum = "iptal";
  kaydet(req, res, "Kaydınız geri çekildi.", "/islerim");
});

app.post("/api/isler/:no/ustlen", girisGerekli, gonulluGerekli, isiYukle, (req, res) => {
  if (req.kayit.durum !== "bekliyor") return reddet(req, res, 409, "Bu iş artık sırada değil.");
  const elindeki = req.veri.isler.filter((is) => is.usta === req.kisi.id && is.durum === "tezgahta");
  if (elindeki.length >= TEZGAH_SINIRI) return reddet(req, res, 409, "Önce elinizdeki işlerden birini bitirin.");
  Object.assign(req.kayit, { durum: "tezgahta", usta: req.kisi.id });
  store.yaz(req.veri);
  res.json({ durum: store.DURUMLAR.tezgahta, usta: req.kisi.ad });
});

app.post("/api/isler/:no/notlar", girisGerekli, isiYukle, (req, res) => {
  const yazi = metin(req.body.metin);
  if (!yazi || yazi.length > 280) return reddet(req, res, 422, "Not 1 ile 280 karakter arasında olmalı.");
  if (!store.acikMi(req.kayit)) return reddet(req, res, 409, "Kapanmış işe not eklenemez.");
  req.kayit.notlar.push({ yazan: req.kisi.id, metin: yazi });
  store.yaz(req.veri);
  res.status(201).json({ yazan: req.kisi.ad, metin: yazi });
});

app.get("/profil", girisGerekli, (req, res) => res.send(views.profil(req)));

app.post("/profil", girisGerekli, (req, res) => {
  const telefon = metin(req.body.telefon).replaceAll(" ", "");
  if (!/^05\d{9}$/.test(telefon)) return res.status(422).send(views.profil(req, "Numara 05 ile başlamalı, 11 hane olmalı."));
  req.kisi.telefon = telefon;
  kaydet(req, res, "Telefonunuz güncellendi.", "/profil");
});

app.get("/rapor", girisGerekli, gonulluGerekli, (req, res) => {
  res.send(views.rapor(req, req.veri.isler.filter((is) => is.durum === "bitti")));
});

app.use((req, res) => reddet(req, res, 404, "Sayfa bulunamadı."));

app.listen(Number(process.env.PORT ?? 3000), process.env.HOST ?? "127.0.0.1");
