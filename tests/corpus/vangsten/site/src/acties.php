<?php

declare(strict_types=1);

function begin(): void
{
    if (ik() === null) {
        toon('inloggen', 'Welkom');
        return;
    }
    $vangsten = array_filter(lees('vangsten'), fn (array $v): bool => $v['lid'] === ik()['id']);
    toon('logboek', 'Mijn vangsten', ['vangsten' => $vangsten]);
}

function inloggen(): void
{
    foreach (lees('leden') as $lid) {
        if ($lid['email'] === strtolower(veld('email')) && password_verify(veld('wachtwoord'), $lid['hash'])) {
            session_regenerate_id(true);
            $_SESSION['lid'] = $lid['id'];
            ga_naar('/', "Dag {$lid['naam']}.");
            return;
        }
    }
    throw new Weigering('E-mailadres of wachtwoord klopt niet.', 401);
}

function uitloggen(): void
{
    unset($_SESSION['lid']);
    session_regenerate_id(true);
    ga_naar('/', 'Je bent uitgelogd.');
}

function lees_datum(string $tekst): string
{
    $datum = DateTimeImmutable::createFromFormat('!d-m-Y', $tekst);
    if ($datum === false || $datum->format('d-m-Y') !== $tekst) {
        throw new Weigering('Schrijf de datum als dd-mm-jjjj.', 422);
    }
    return $datum->format('Y-m-d');
}

function vangstvelden(): array
{
    if (!isset(SOORTEN[veld('soort')])) {
        throw new Weigering('Kies een vissoort.', 422);
    }
    $lengte = filter_var(str_replace(',', '.', veld('lengte')), FILTER_VALIDATE_FLOAT);
    if ($lengte === false || $lengte < 5 || $lengte > 150) {
        throw new Weigering('De lengte ligt tussen 5 en 150 cm.', 422);
    }
    $datum = lees_datum(veld('datum'));
    if ($datum > date('Y-m-d')) {
        throw new Weigering('Die dag moet nog komen.', 422);
    }
    if (!preg_match('/^.{2,40}$/u', veld('stek'))) {
        throw new Weigering('De stek telt 2 tot 40 tekens.', 422);
    }
    return [
        'soort' => veld('soort'), 'lengte' => $lengte, 'datum' => $datum, 'stek' => veld('stek'),
        'teruggezet' => veld('teruggezet') === 'ja', 'erkend' => false,
    ];
}

function eigen_vangst(int $id): array
{
    $vangst = lees('vangsten')[$id] ?? throw new Weigering('Deze vangst bestaat niet.', 404);
    if ($vangst['lid'] !== ik()['id']) {
        throw new Weigering('Dit is niet jouw vangst.', 403);
    }
    return $vangst;
}

function nieuwe_vangst(): void
{
    toon('vangst', 'Vangst melden', ['actie' => '/vangsten', 'v' => null]);
}

function meld_vangst(): void
{
    voeg_toe('vangsten', ['lid' => ik()['id']] + vangstvelden());
    ga_naar('/', 'Vangst gemeld.');
}

function bewerk_vangst(int $id): void
{
    toon('vangst', 'Vangst wijzigen', ['actie' => "/vangsten/$id", 'v' => eigen_vangst($id)]);
}

function wijzig_vangst(int $id): void
{
    $vangsten = lees('vangsten');
    $vangsten[$id] = array_merge(eigen_vangst($id), vangstvelden());
    bewaar('vangsten', $vangsten);
    ga_naar('/', 'Vangst gewijzigd.');
}

function wis_vangst(int $id): void
{
    eigen_vangst($id);
    $vangsten = lees('vangsten');
    unset($vangsten[$id]);
    bewaar('vangsten', $vangsten);
    ga_naar('/', 'Vangst verwijderd.');
}

function ranglijst(): void
{
    $vangsten = array_filter(lees('vangsten'), fn (array $v): bool => $v['erkend']);
    usort($vangsten, fn (array $a, array $b): int => $b['lengte'] <=> $a['lengte']);
    toon('ranglijst', 'Ranglijst', ['vangsten' => $vangsten, 'leden' => lees('leden')]);
}

function dagpas(): void
{
    toon('dagpas', 'Dagpas voor een gast');
}

function vraag_dagpas(): void
{
    $gast = filter_var(veld('gast'), FILTER_VALIDATE_EMAIL) ?: throw new Weigering('Dat is geen e-mailadres.', 422);
    $hengels = filter_var(veld('hengels'), FILTER_VALIDATE_INT, ['options' => ['min_range' => 1, 'max_range' => 3]]);
    if ($hengels === false) {
        throw new Weigering('Een gast vist met 1 tot 3 hengels.', 422);
    }
    $dag = lees_datum(veld('dag'));
    $cent = $hengels * PASPRIJS_CENT;
    voeg_toe('dagpassen', ['lid' => ik()['id']] + compact('gast', 'dag', 'hengels', 'cent'));
    verstuur($gast, 'Je dagpas', "Geldig op $dag voor $hengels hengel(s). Prijs: " . number_format($cent / 100, 2, ','));
    ga_naar('/', 'De dagpas is verstuurd.');
}

function account(): void
{
    toon('account', 'Wachtwoord wijzigen');
}

function wijzig_wachtwoord(): void
{
    if (!password_verify(veld('huidig'), ik()['hash'])) {
        throw new Weigering('Je huidige wachtwoord klopt niet.', 403);
    }
    if (strlen(veld('nieuw')) < 10 || strlen(veld('nieuw')) > 72) {
        throw new Weigering('Een wachtwoord telt 10 tot 72 tekens.', 422);
    }
    $leden = lees('leden');
    $leden[ik()['id']]['hash'] = password_hash(veld('nieuw'), PASSWORD_DEFAULT);
    bewaar('leden', $leden);
    ga_naar('/', 'Wachtwoord gewijzigd.');
}

function keuring(): void
{
    $vangsten = array_filter(lees('vangsten'), fn (array $v): bool => !$v['erkend']);
    toon('keuring', 'Te keuren vangsten', ['vangsten' => $vangsten, 'leden' => lees('leden')]);
}

function erken(int $id): void
{
    $vangsten = lees('vangsten');
    $vangst = $vangsten[$id] ?? throw new Weigering('Deze vangst bestaat niet.', 404);
    $vangsten[$id]['erkend'] = true;
    bewaar('vangsten', $vangsten);
    $visser = lees('leden')[$vangst['lid']];
    verstuur($visser['email'], 'Vangst erkend', "Je {$vangst['soort']} van {$vangst['lengte']} cm telt mee.");
    ga_naar('/keuring', 'Vangst erkend.');
}
