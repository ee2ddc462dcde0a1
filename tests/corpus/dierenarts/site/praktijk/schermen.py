import re
from html import escape

from .web import BALIE, Fout, mail, route, versleutel


def tabel(rijen):
    return '<table>' + ''.join('<tr>' + ''.join(f'<td>{cel}</td>' for cel in rij) + '</tr>' for rij in rijen) + '</table>'


def keuze(naam, label, opties):
    regels = ''.join(f'<option value="{waarde}">{escape(tekst)}</option>' for waarde, tekst in opties)
    return f'<label for="{naam}">{label}</label><select id="{naam}" name="{naam}">{regels}</select>'


def kilo(gram):
    return f'{gram / 1000:g}'.replace('.', ',')


def eigen_dier(v, nummer):
    dier = v.rij('select * from dier where id = ? and klant_id = ?', nummer, v.klant['id'])
    if dier is None:
        raise Fout(404, 'Dier niet gevonden')
    return dier


@route('GET', '/inloggen', 'iedereen')
def inlogscherm(v):
    return v.pagina('Welkom bij De Wilg', v.formulier('/inloggen', 'Inloggen', '''
        <label>E-mailadres <input type="email" name="email" required></label>
        <label>Wachtwoord <input type="password" name="wachtwoord" required></label>'''))


@route('POST', '/inloggen', 'iedereen')
def inloggen(v):
    klant = v.rij('select * from klant where email = ?', v.veld('email').lower())
    if not klant or versleutel(v.veld('wachtwoord'), klant['wachtwoord'].split('$')[0]) != klant['wachtwoord']:
        return v.door('/inloggen', 'Deze gegevens kloppen niet.')
    v.nieuwe_sessie()
    v.sessie['klant'] = klant['id']
    return v.door('/')


@route('POST', '/uitloggen')
def uitloggen(v):
    del v.sessie['klant']
    return v.door('/inloggen')


@route('GET', '/')
def dieren(v):
    return v.pagina('Uw huisdieren', tabel(
        (escape(d['naam']), escape(d['soort']), f'{kilo(d["gram"])} kg',
         f'<a href="/dieren/{d["id"]}">Dossier</a>', f'<a href="/dieren/{d["id"]}/wijzig">Wijzigen</a>')
        for d in v.sql('select * from dier where klant_id = ?', v.klant['id'])))


@route('GET', r'/dieren/(\d+)')
def dossier(v, nummer):
    dier = eigen_dier(v, nummer)
    middelen = ', '.join(r['middel'] for r in v.sql('select middel from recept where dier_id = ?', nummer))
    return v.pagina(f'Dossier van {dier["naam"]}', f'''<p>Gewicht: {kilo(dier["gram"])} kg</p>
        <p>Allergie: {escape(dier["allergie"]) or "geen bekend"}</p><p>Medicatie: {escape(middelen) or "geen"}</p>''')


@route('GET', r'/dieren/(\d+)/wijzig')
def wijzigscherm(v, nummer):
    dier = eigen_dier(v, nummer)
    return v.pagina(f'Gegevens van {dier["naam"]}', v.formulier(f'/dieren/{nummer}/wijzig', 'Opslaan', f'''
        <label>Gewicht in kg <input name="gewicht" value="{kilo(dier["gram"])}" required></label>
        <label>Allergie <input name="allergie" value="{escape(dier["allergie"])}"></label>'''))


@route('POST', r'/dieren/(\d+)/wijzig')
def wijzigen(v, nummer):
    dier = eigen_dier(v, nummer)
    gewicht = v.veld('gewicht').replace(',', '.')
    gram = round(float(gewicht) * 1000) if re.fullmatch(r'\d{1,3}(\.\d{1,3})?', gewicht) else 0
    if not 0 < gram <= 120000:
        return v.door(f'/dieren/{nummer}/wijzig', 'Vul een gewicht tot 120 kg in.')
    v.sql('update dier set gram = ?, allergie = ? where id = ?', gram, v.veld('allergie'), dier['id'])
    return v.door('/', 'De gegevens zijn opgeslagen.')


@route('GET', '/afspraken')
def afspraken(v):
    gepland = v.sql('select t.*, d.naam from tijdvak t join dier d on d.id = t.dier_id '
                    'where d.klant_id = ? order by t.begin', v.klant['id'])
    inhoud = tabel((t['begin'], escape(t['naam']), escape(t['reden']),
                    v.formulier(f'/afspraken/{t["id"]}/afzeggen', 'Afzeggen')) for t in gepland)
    velden = keuze('dier', 'Huisdier', v.sql('select id, naam from dier where klant_id = ?', v.klant['id']))
    velden += keuze('tijdvak', 'Tijdstip', v.sql('select id, begin from tijdvak where dier_id is null order by begin'))
    velden += '<label>Reden van het bezoek <input name="reden" required></label>'
    return v.pagina('Uw agenda', inhoud + '<h2>Nieuw bezoek</h2>' + v.formulier('/afspraken', 'Inplannen', velden))


@route('POST', '/afspraken')
def inplannen(v):
    dier = eigen_dier(v, v.veld('dier'))
    if not v.veld('reden'):
        return v.door('/afspraken', 'Vul de reden in.')
    gelukt = v.sql('update tijdvak set dier_id = ?, reden = ? where id = ? and dier_id is null',
                   dier['id'], v.veld('reden'), v.veld('tijdvak')).rowcount
    if not gelukt:
        return v.door('/afspraken', 'Dit tijdstip is niet meer vrij.')
    begin = v.rij('select begin from tijdvak where id = ?', v.veld('tijdvak'))['begin']
    mail(v.klant['email'], 'Uw afspraak', f'We verwachten {dier["naam"]} op {begin}.')
    return v.door('/afspraken', 'De afspraak staat gepland.')


@route('POST', r'/afspraken/(\d+)/afzeggen')
def afzeggen(v, nummer):
    vak = v.rij('select * from tijdvak where id = ?', nummer)
    dier = eigen_dier(v, vak and vak['dier_id'])
    v.sql('update tijdvak set dier_id = null, reden = null where id = ?', nummer)
    mail(BALIE, 'Afspraak afgezegd', f'{dier["naam"]} van {v.klant["naam"]} komt niet op {vak["begin"]}.')
    return v.door('/afspraken', 'De afspraak is afgezegd.')


@route('GET', '/recepten')
def recepten(v):
    lijst = v.sql('select r.*, d.naam from recept r join dier d on d.id = r.dier_id where d.klant_id = ?', v.klant['id'])
    return v.pagina('Herhaalmedicatie', tabel(
        (escape(r['middel']), escape(r['naam']), f'nog {r["herhalingen"]} keer',
         v.formulier(f'/recepten/{r["id"]}/herhaal', 'Herhalen')) for r in lijst))


@route('POST', r'/recepten/(\d+)/herhaal')
def herhalen(v, nummer):
    recept = v.rij('select * from recept where id = ?', nummer)
    dier = eigen_dier(v, recept and recept['dier_id'])
    if recept['herhalingen'] < 1:
        return v.door('/recepten', 'Maak eerst een afspraak voor een controle.')
    v.sql('update recept set herhalingen = herhalingen - 1 where id = ?', nummer)
    v.sql('insert into aanvraag (recept_id) values (?)', nummer)
    mail(BALIE, 'Herhaalrecept', f'{recept["middel"]} voor {dier["naam"]} ({kilo(dier["gram"])} kg)')
    return v.door('/recepten', 'Uw aanvraag is ontvangen.')


AANVRAGEN = '''select a.id, a.recept_id, r.middel, d.naam, k.email from aanvraag a join recept r on r.id = a.recept_id
    join dier d on d.id = r.dier_id join klant k on k.id = d.klant_id where a.status = 'open' '''


@route('GET', '/praktijk', 'arts')
def praktijk(v):
    wachtend = tabel((escape(a['middel']), escape(a['naam']), v.formulier(f'/praktijk/aanvragen/{a["id"]}', 'Klaarzetten'))
                     for a in v.sql(AANVRAGEN))
    agenda = tabel((t['begin'], escape(t['naam']), escape(t['reden']), escape(t['allergie']))
                   for t in v.sql('select * from tijdvak t join dier d on d.id = t.dier_id order by t.begin'))
    return v.pagina('Werklijst', f'<h2>Apotheek</h2>{wachtend}<h2>Spreekuur</h2>{agenda}')


@route('POST', r'/praktijk/aanvragen/(\d+)', 'arts')
def klaarzetten(v, nummer):
    aanvraag = v.rij(AANVRAGEN + 'and a.id = ?', nummer)
    if aanvraag is None:
        raise Fout(404, 'Aanvraag niet gevonden')
    v.sql("update aanvraag set status = 'klaar' where id = ?", nummer)
    mail(aanvraag['email'], 'Medicatie ligt klaar', f'U kunt {aanvraag["middel"]} voor {aanvraag["naam"]} ophalen.')
    return v.door('/praktijk', 'De klant heeft bericht gekregen.')
