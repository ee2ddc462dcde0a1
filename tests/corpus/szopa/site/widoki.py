from html import escape


def strona(z, tytul, tresc):
    menu = ""
    if z.osoba:
        menu = f"""<nav><a href="/">Narzędzia</a> <a href="/moje">Moje wypożyczenia</a>
<a href="/usterki">Usterki</a> <a href="/profil">Profil</a> <a href="/regulamin">Regulamin</a>
{'<a href="/zeszyt">Zeszyt gospodarza</a>' if z.osoba["gospodarz"] else ""}
{formularz(z, "/wyloguj", "", "Wyloguj")}</nav>"""
    komunikat = z.sesja.pop("komunikat", "")
    return f"""<!doctype html><html lang="pl"><head><meta charset="utf-8"><title>{escape(tytul)} – Szopa</title>
<link rel="stylesheet" href="/styl.css"></head><body>{menu}<main><h1>{escape(tytul)}</h1>
{f'<p role="status">{escape(komunikat)}</p>' if komunikat else ""}{tresc}</main></body></html>"""


def formularz(z, adres, pola, przycisk):
    return f"""<form method="post" action="{adres}">
<input type="hidden" name="csrf" value="{z.sesja['csrf']}">{pola}<button>{przycisk}</button></form>"""


def tabela(naglowki, wiersze):
    glowa = "".join(f"<th>{n}</th>" for n in naglowki)
    reszta = "".join("<tr>" + "".join(f"<td>{k}</td>" for k in w) + "</tr>" for w in wiersze)
    return f"<table><tr>{glowa}</tr>{reszta}</table>" if wiersze else "<p>Nic tu nie ma.</p>"


def logowanie(z):
    return formularz(z, "/logowanie", """<label>Login <input name="login" required></label>
<label>Hasło <input name="haslo" type="password" required></label>""", "Zaloguj")


def katalog(narzedzia, fraza):
    szukaj = f"""<form action="/"><label>Nazwa narzędzia <input name="q" value="{escape(fraza)}"></label>
<button>Szukaj</button></form>"""
    return szukaj + tabela(["Narzędzie", "Wolne", "Kaucja"], [
        (f'<a href="/narzedzie/{n["id"]}">{escape(n["nazwa"])}</a>', n["wolne"], f"{n['kaucja']} zł")
        for n in narzedzia
    ])


def narzedzie(z, n):
    pola = """<label>Liczba sztuk <input name="sztuk" type="number" min="1" max="3" value="1"></label>
<label>Okres <select name="dni"><option value="3">3 dni</option><option value="7">tydzień</option>
<option value="14">dwa tygodnie</option></select></label>
<label>Uwagi <input name="uwagi" maxlength="120"></label>"""
    opis = f"<p>Wolne: {n['wolne']} z {n['sztuk']}. Kaucja za sztukę: {n['kaucja']} zł.</p>"
    return opis + formularz(z, f"/narzedzie/{n['id']}/wypozycz", pola, "Wypożycz")


def moje(z, wypozyczenia):
    return tabela(["Narzędzie", "Sztuk", "Termin", "Kaucja", "Uwagi", "Czynności"], [
        (escape(w["nazwa"]), w["sztuk"], w["termin"], f"{w['kaucja']} zł", escape(w["uwagi"]),
         formularz(z, f"/wypozyczenie/{w['id']}/zwrot", "", "Oddaj")
         + formularz(z, f"/wypozyczenie/{w['id']}/przedluz", "", "Przedłuż"))
        for w in wypozyczenia
    ])


def usterki(z, narzedzia, zgloszone):
    opcje = "".join(f'<option value="{n["id"]}">{escape(n["nazwa"])}</option>' for n in narzedzia)
    pola = f"""<label>Narzędzie <select name="narzedzie">{opcje}</select></label>
<label>Opis usterki <textarea name="opis" maxlength="300" required></textarea></label>
<label><input type="checkbox" name="pilna" value="1"> Grozi wypadkiem</label>"""
    return formularz(z, "/usterki", pola, "Zgłoś") + tabela(["Co", "Opis", "Kto", "Pilna"], [
        (escape(u["nazwa"]), escape(u["opis"]), escape(u["imie"]), "tak" if u["pilna"] else "nie") for u in zgloszone
    ])


def profil(z):
    pola = f"""<label>E-mail <input name="email" type="email" value="{escape(z.osoba['email'])}" required></label>
<label>Telefon <input name="telefon" value="{escape(z.osoba['telefon'])}" required></label>"""
    return f"<p>{escape(z.osoba['imie'])}, grządka {z.osoba['grzadka']}</p>" + formularz(z, "/profil", pola, "Zapisz")


def zeszyt(z, wypozyczenia):
    return tabela(["Kto", "Telefon", "Narzędzie", "Termin", "Czynności"], [
        (escape(w["imie"]), escape(w["telefon"]), escape(w["nazwa"]), w["termin"],
         formularz(z, f"/zeszyt/{w['id']}/przypomnij", "", "Przypomnij"))
        for w in wypozyczenia
    ])
