//! The judge on a journey in which one user logs out, and another goes on.

use crate::support::Workspace;

const APP: &str = r#"<?php
$users = ['ada' => 'first-secret', 'bob' => 'other-secret'];
$db = new PDO('sqlite:data.db');
$me = array_search($_COOKIE['key'] ?? '', array_map('md5', $users));
$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
function refuse($words) { http_response_code(403); exit($words); }
if ($path == '/login' && ($users[$_POST['name'] ?? ''] ?? '') === ($_POST['password'] ?? 0)) {
    setcookie('key', md5($_POST['password']));
    exit(header('Location: /'));
}
if ($path == '/logout') { setcookie('key', '', 1); exit(header('Location: /')); }
if (!$me) exit('<form method=post action=/login><input name=name aria-label=Name>
<input type=password name=password aria-label=Password><button>Enter</button></form>');
if ($path == '/invite' && $_POST) {
    if (!in_array($_POST['seats'] ?? '', ['1', '2', '3', '4'])) refuse('There are four seats at most');
    $db->prepare('insert into invites (guest, seats) values (?, ?)')->execute([$_POST['guest'] ?? '', $_POST['seats']]);
    exit('Invited <a href=/logout>Leave</a>');
}
if ($path == '/accept' && $_POST) {
    $guest = $db->query('select guest from invites')->fetchColumn();
    if ($guest != $me) refuse('That is for somebody else');
    $db->exec('update invites set taken = 1');
    exit('Accepted');
}
include 'home.php';
"#;
const HOME: &str = r#"<h1>Parties</h1><a href="/?sort=date">By date</a>
<form method=post action=/invite><input name=guest aria-label=Guest>
<input type=number name=seats min=1 max=4 aria-label=Seats><button>Invite</button></form>
<form method=post action=/accept><button name=answer value=yes>Accept</button></form>
"#;
const CHECK: &str = "    if ($guest != $me) refuse('That is for somebody else');\n";
const FIX: (&str, &str, &str) = ("index.php", "$guest != $me", "strtolower($guest) != $me");

fn parties() -> Workspace {
    let site = Workspace::new();
    let seed =
        "(new PDO('sqlite:data.db'))->exec('create table invites (id integer primary key, guest, seats, taken)');";
    let settings =
        format!("[site]\ncommand = ['php', '-S', '{{host}}:{{port}}']\nsetup = [['php', '-r', \"{seed}\"]]\n");
    site.write("index.php", APP)
        .write("home.php", HOME)
        .write("sitemend.toml", settings + "[acceptance]\ntimeout = '2s'\n");
    let login = |name, password| {
        format!(
            "open: /, fill: {{ label: Name, value: {name} }}, fill: {{ label: Password, value: {password} }}, click: Enter"
        )
    };
    let (ada, bob) = (login("ada", "first-secret"), login("bob", "other-secret"));
    let invite = "fill: { label: Guest, value: Bob, fixed: true }, fill: { label: Seats, value: 3 }, click: Invite";
    site.write(
        "acceptance/a.yaml",
        format!("name: a\nsteps: [{ada}, {invite}, click: Leave, {bob}, click: Accept, expect: Accepted]\n"),
    );
    site.write("acceptance/b.yaml", format!("name: b\nsteps: [{bob}, expect: Parties]\n"));
    site
}

#[test]
fn the_last_login_is_the_one_who_acts_and_a_check_may_be_rewritten_but_not_removed() {
    parties().verify(&[FIX], &[]).ends("verified", 0);
    let removed = parties().verify(&[("index.php", CHECK, "")], &[]);
    assert!(removed.ends("needs_review", 1).stdout.contains("which the patch removes"), "{removed}");
}

#[test]
fn a_links_query_is_still_escaped() {
    let ran = parties().verify(&[FIX, ("home.php", "</h1>", "</h1><?= $_GET['sort'] ?? '' ?>")], &[]);
    assert!(ran.ends("needs_review", 1).stdout.contains("markup in `sort` of its query"), "{ran}");
}

#[test]
fn a_bound_that_blocked_the_form_may_move_to_the_servers_own() {
    let site = parties();
    site.write("index.php", APP.replace(FIX.1, FIX.2)).write("home.php", HOME.replace("max=4", "max=2"));
    site.verify(&[("home.php", "max=2", "max=4")], &[]).ends("verified", 0);
    let short = site.verify(&[("home.php", "max=2", "max=3")], &[]);
    assert!(short.ends("needs_review", 1).stdout.contains("past the `max` of 3"), "{short}");
}
