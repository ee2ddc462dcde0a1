//! Credentials that stand in a site's source, and secrets that its pages show.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::mock_model::{MockModel, calling};
use crate::runner::firefox;
use crate::support::{Ran, Workspace, patch};

const SETTINGS: &str = "[site]\nname = 'shop'\nstatic = 'public'\n[acceptance]\ntimeout = '1500ms'\n";
const PAGE: &str = "public/index.html";

/// Sites made so have one name, and the same settings and journeys.
fn shop(page: &str) -> Workspace {
    let workspace = Workspace::new();
    let journey = "name: prices\nsteps:\n  - open: /\n  - click: Prices\n  - expect: { text: A loaf }\n";
    workspace.write("sitemend.toml", SETTINGS).write("acceptance/journeys.yaml", journey);
    workspace.write(PAGE, page).write("public/prices.html", "<h1>A loaf</h1>");
    workspace
}

/// How many attempts an agent that works on `site` finds.
fn found_over_mcp(site: &Workspace, home: &Path, query: &str) -> usize {
    let mut server = site.command(&["mcp"]);
    let mut server = server.env("SITEMEND_HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let search = json!({ "name": "memory_search", "arguments": { "query": query } });
    let mut input = server.stdin.take().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": search }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let answer = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    drop(input);
    server.wait().unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["result"]["structuredContent"]["results"].as_array().unwrap().len()
}

#[test]
fn nothing_of_a_site_reaches_its_namesake_s_model_and_its_fix_still_does() {
    let first = shop("<script>okapi = ['zebra']</script>\n<a data-x='quagga' href='/prcies.html'>Prices</a>\n");
    let mut fix = patch(&[(PAGE, "prcies", "prices")]);
    fix["root_cause"] = "A typo by the wombat.".into();
    first.write("../fix.json", fix.to_string()).run(&["verify", "--patch", "../fix.json"]).ends("verified", 0);
    let exported = Ran::of(&mut first.command(&["memory", "export"])).stdout;
    assert!(["okapi", "zebra", "quagga"].iter().all(|word| !exported.contains(word)), "{exported}");

    let (second, home) = (shop("<nav><a href='/prcies.html'>Prices</a></nav>\n"), first.home());
    let in_second = |arguments: &[&str]| second.run(&[arguments, &["--home", home.to_str().unwrap()]].concat());
    let model = MockModel::answering(&[json!({ "edits": [] }).to_string()]);
    assert_eq!(in_second(&model.repair()).json["recalled"].as_array().unwrap().len(), 1);
    assert_eq!([&first, &second].map(|site| found_over_mcp(site, &home, "typo")), [1, 0]);
    let carried = in_second(&["repair", "--proposers", "memory"]);
    for told in [&model.prompts().concat(), &carried.ends("verified", 0).stdout] {
        assert!(["okapi", "zebra", "quagga", "wombat"].iter().all(|word| !told.contains(word)), "{told}");
    }
}

#[test]
fn a_site_s_credentials_do_not_reach_its_own_model_which_can_still_edit_around_them() {
    let workspace = shop("<a data-api-key='swordfish' href='/prcies.html'>Prices</a>\n");
    workspace.write("settings.py", "SECRET_KEY = os.environ.get('SECRET_KEY', 'tiger-lily-77')\n");
    workspace.write("config.yml", "mail:\n  password: marmalade\n");
    workspace.write("public/404.html", "<pre>KeyError 'tiger-lily-77' marmalade</pre>");
    let model = MockModel::answering(&[
        calling("read_file", json!({ "path": "settings.py" })),
        calling("search", json!({ "text": "password" })),
        patch(&[(PAGE, "'[redacted]' href='/prcies", "'[redacted]' href='/prices")]).to_string(),
    ]);
    let repaired = workspace.run(&model.repair());
    let diff = repaired.ends("verified", 0).json["diff"].as_str().unwrap();
    assert!(diff.contains("+<a data-api-key='swordfish' href='/prices.html'>"), "{diff}");
    let told = model.prompts().concat();
    assert!(
        told.contains("config.yml:2: password: [redacted]") && told.contains("'SECRET_KEY', '[redacted]'"),
        "{told}"
    );
    for kept in [told, Ran::of(&mut workspace.command(&["memory", "export"])).stdout] {
        assert!(["swordfish", "tiger-lily", "marmalade"].iter().all(|secret| !kept.contains(secret)), "{kept}");
    }
}

const ECHOING: &str = r#"<!doctype html><meta charset="utf-8"><style>* { caret-color: transparent }</style>
<form action="later.html"><label>Key <input name="key"></label> <label>Note <textarea></textarea></label>
<button>Save</button></form>
Plain: <span id="bare"></span> and more<p id="upper"></p><div id="host"></div><canvas height="20"></canvas>
<iframe srcdoc="<p></p>" height="50"></iframe><h2 id="touched"></h2><h2 id="public"></h2>
<script>
const shadow = host.attachShadow({ mode: "open" });
const touch = () => (touched.textContent = "Touched");
document.querySelector("input").oninput = ({ target: { value } }) => {
  watcher.disconnect();
  bare.textContent = shadow.textContent = frames[0].document.querySelector("p").textContent = value;
  upper.innerHTML = `<b>${value.slice(0, 5).toUpperCase()}</b>${value.slice(5).toUpperCase()}`;
  const pen = document.querySelector("canvas").getContext("2d");
  pen.reset();
  pen.fillText(value, 0, 10);
  watcher.observe(document, { subtree: true, attributes: true, childList: true, characterData: true });
};
const watcher = new MutationObserver(() => watcher.disconnect() || touch());
for (const type of ["animationstart", "transitionrun", "resize"]) addEventListener(type, touch);
document.getElementById("public").textContent = location.hash;
</script>"#;

/// The pictures of each journey, which types another secret or opens the page with other public text.
fn pictures(flags: &[&str]) -> Vec<Vec<Value>> {
    let workspace = shop(ECHOING);
    let later = "<p id=a></p><script>a.textContent = new URLSearchParams(location.search).get('key')</script>";
    let journey = |(secret, public): &(&str, &str)| {
        let typed = |label| format!("fill: {{ label: {label}, value: '${{secret.{secret}}}' }}");
        let (key, note) = (typed("Key"), typed("Note"));
        format!(
            "name: {secret} {public}\nsteps: [open: '/#{public}', {key}, {note}, hover: Save, expect: {{ no_text: Touched }}, click: Save, expect: {{ status: 201 }}]"
        )
    };
    let suite: Vec<String> = [("A", "one"), ("B", "one"), ("A", "two")].iter().map(journey).collect();
    workspace.write("public/later.html", later).write("acceptance/journeys.yaml", suite.join("\n---\n"));
    workspace.write("../patch.json", patch(&[("public/prices.html", "loaf", "roll")]).to_string());
    let mut verify = workspace.command(&["verify", "--json", "--patch", "../patch.json"]);
    verify.args(flags).env("SITEMEND_SECRET_A", "iiii-llll-1111").env("SITEMEND_SECRET_B", "wwww-mmmm-2222-8888");
    let ran = Ran::of(&mut verify);
    let journal = workspace.home().join("runs").join(ran.ends("not_fixed", 1).run()).join("events.jsonl");
    let entries = fs::read_to_string(journal).unwrap();
    let entries = entries.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["entry"].take());
    let mut journeys: Vec<Value> =
        entries.filter(|entry| entry["side"] == "candidate" && entry["journey"].is_object()).collect();
    journeys.sort_by_key(|entry| entry["journey"]["position"].as_u64());
    let pictures = |entry: &Value| {
        assert!(entry["journey"]["result"]["message"].as_str().unwrap().starts_with("step 7"), "{ran}");
        entry["journey"]["screenshots"].as_array().unwrap().clone()
    };
    journeys.iter().map(pictures).collect()
}

#[test]
fn screenshots_do_not_depend_on_a_secret_and_the_page_does_not_notice() {
    for flags in [&[][..], &["--jobs", "1", "--browser", &firefox()]] {
        let [one, other_secret, other_text] = &pictures(flags)[..] else { panic!("three journeys") };
        assert_eq!((one.len(), one), (5, other_secret), "{flags:?}");
        assert_ne!(one[1], other_text[1], "{flags:?}");
    }
}
