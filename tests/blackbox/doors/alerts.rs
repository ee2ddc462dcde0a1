//! The webhook of `sitemend serve`, and the chain that it starts.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::hub::Hub;
use super::watch::Running;
use crate::checks::faulty_library;
use crate::mock_model::MockModel;
use crate::support::{Ran, Workspace};

const SECRET: &str = "canary-webhook-secret";
const SENTRY_SECRET: &str = "canary-sentry-secret";
const BEARER: (&str, &str) = ("authorization", "Bearer canary-webhook-secret");

struct Server {
    origin: String,
    token: String,
    process: Running,
}

impl Server {
    fn start(workspace: &Workspace, hub: &Hub, flags: &[&str]) -> Self {
        let mut command = workspace.command(&["serve", "--json", "--port", "0", "--jobs", "1"]);
        command.args(flags).env("SITEMEND_WEBHOOK_SECRET", SECRET).env("SITEMEND_SENTRY_SECRET", SENTRY_SECRET);
        let process = Running::start(hub.wire(&mut command));
        let listening = process.document();
        let [origin, token] = ["origin", "token"].map(|key| listening[key].as_str().unwrap().to_owned());
        Self { origin, token, process }
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            let request =
                client.request(method.parse().unwrap(), format!("{}{path}", self.origin)).body(body.to_owned());
            let reply = headers
                .iter()
                .fold(request, |request, (name, value)| request.header(*name, *value))
                .send()
                .await
                .unwrap();
            (reply.status().as_u16(), reply.json().await.unwrap())
        })
    }

    fn alert(&self, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        self.send("POST", "/api/alerts", headers, body)
    }

    fn get(&self, path: &str) -> Value {
        self.send("GET", path, &[("authorization", &format!("Bearer {}", self.token))], "").1
    }

    /// The chain that a delivery started, once it has ended.
    #[track_caller]
    fn chain(&self, (status, receipt): (u16, Value)) -> Value {
        assert_eq!(status, 202, "{receipt}");
        let path = format!("/api/alerts/{}", receipt["chain"]["alert"].as_str().unwrap());
        let mut looks = (0..1200).map(|_| {
            std::thread::sleep(Duration::from_millis(200));
            self.get(&path)
        });
        looks.find(|chain| chain["state"] != "queued" && chain["state"] != "running").unwrap()
    }
}

/// By another implementation than the one under test.
fn sign(secret: &str, body: &str) -> String {
    let script =
        "import hmac, sys; print(hmac.new(*(text.encode() for text in sys.argv[1:]), 'sha256').hexdigest(), end='')";
    Ran::of(Command::new("python3").args(["-c", script, secret, body])).stdout
}

fn sentry_event(event: &str, url: &str) -> String {
    let event =
        json!({ "event_id": event, "issue_id": "5", "title": "NotFound <!channel>", "request": { "url": url } });
    json!({ "action": "triggered", "data": { "event": event, "triggered_rule": "Errors" } }).to_string()
}

#[test]
fn a_sentry_alert_ends_in_one_pull_request_and_one_message() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let (hub, files) = (Hub::hosting(&workspace), workspace.files());
    let mut server = Server::start(&workspace, &hub, &["--open-pr"]);
    let deliver = |server: &Server, event| {
        let body = sentry_event(event, "https://shop.example/prices?visitor=canary");
        server.alert(
            &[("sentry-hook-resource", "event_alert"), ("sentry-hook-signature", &sign(SENTRY_SECRET, &body))],
            &body,
        )
    };
    let first = deliver(&server, "a");
    for again in ["a", "b"] {
        let (status, receipt) = deliver(&server, again);
        assert_eq!((status, &receipt["chain"]["alert"]), (200, &first.1["chain"]["alert"]));
    }
    let chain = server.chain(first);
    let plans = ["a visitor compares the plans"];
    assert_eq!(
        chain["impact"],
        json!({ "pages": ["/prices"], "journeys": plans, "failing": plans, "unreproduced_pages": [] }),
        "{chain}"
    );
    assert!(
        chain["outcome"] == "verified" && chain["pull_request"]["state"] == "opened" && chain["notified"] == true,
        "{chain}"
    );
    workspace.run(&["show", chain["reproduction"].as_str().unwrap()]).ends("failed", 0);

    server.process.stop();
    let server = Server::start(&workspace, &hub, &["--open-pr"]);
    assert_eq!(deliver(&server, "a").1["status"], "duplicate");
    assert_eq!(server.get("/api/alerts")["alerts"].as_array().unwrap().len(), 1);
    let slack = hub.state().slack.concat();
    assert!(slack.contains("*verified*") && slack.contains("/pull/1|#1>") && !slack.contains("<!channel>"), "{slack}");
    assert!(
        !format!("{slack}{chain}").contains("canary") && hub.state().pulls.len() == 1 && workspace.files() == files
    );
}

#[test]
fn a_fault_that_no_journey_covers_is_found_by_a_scan_and_nothing_is_pushed_without_the_flag() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nname = 'leaflet'\nstatic = '.'\n");
    workspace.write("index.html", "<title>Home</title><h1>Home</h1><a href=\"/abuot.html\">About</a>");
    workspace.write("about.html", "<title>About</title><h1>About</h1><p>We print leaflets.</p><a href=\"/\">Home</a>");
    let hub = Hub::hosting(&workspace);
    hub.state().slack_is_down = true;
    let server = Server::start(&workspace, &hub, &[]);
    let chain = server
        .chain(server.alert(&[BEARER], r#"{"site": "Leaflet", "title": "404", "pages": ["/abuot.html", "/cart"]}"#));
    assert!(
        chain["state"] == "finished" && chain["outcome"] == "verified" && chain["reproduction"] == chain["repair"],
        "{chain}"
    );
    assert_eq!(chain["impact"]["unreproduced_pages"], json!(["/cart"]));
    let body = std::fs::read_to_string(chain["files"][1].as_str().unwrap()).unwrap();
    assert!(
        ["- `dead_link` on /", "+<title>Home", "Generated journeys"].iter().all(|part| body.contains(part)),
        "{body}"
    );
    assert!(
        chain["pull_request"].is_null()
            && chain["notified"] == false
            && chain["warnings"].to_string().contains("Slack")
    );
    assert_eq!(hub.state().requests, ["POST /slack/canary-hook"]);
}

#[test]
fn only_an_authentic_alert_for_a_configured_site_starts_anything() {
    let workspace = faulty_library();
    let hub = Hub::hosting(&workspace);
    let server = Server::start(&workspace, &hub, &[]);
    let workflow = |conclusion| {
        let run = json!({ "id": 9, "run_attempt": 1, "name": "CI", "conclusion": conclusion, "head_branch": "main", "head_sha": "1".repeat(40) });
        json!({ "action": "completed", "workflow_run": run, "repository": { "default_branch": "main" } }).to_string()
    };
    let from_github = |secret, signed: &str, sent: &str| {
        server.alert(
            &[("x-github-event", "workflow_run"), ("x-hub-signature-256", &format!("sha256={}", sign(secret, signed)))],
            sent,
        )
    };
    let (failed, passed) = (workflow("failure"), workflow("success"));
    let strangers = [
        server.alert(&[], &failed),
        server.alert(&[("authorization", "Bearer wrong")], &failed),
        server.alert(&[("sentry-hook-signature", "")], &failed),
        from_github(SENTRY_SECRET, &failed, &failed),
        from_github(SECRET, &passed, &failed),
        // The webhook's secret opens nothing else.
        server.send("GET", "/api/alerts", &[BEARER], ""),
        server.send("POST", "/api/runs", &[BEARER], "{}"),
    ];
    assert_eq!(strangers.map(|(status, _)| status), [401; 7]);
    let by_path = json!({ "site": workspace.site(), "title": "Down" }).to_string();
    assert_eq!([&*by_path, "{}", "[", "[]"].map(|body| server.alert(&[BEARER], body).0), [404, 400, 400, 400]);
    assert_eq!(from_github(SECRET, &passed, &passed).1["status"], "ignored");
    assert_eq!(server.get("/api/runs")["runs"], json!([]));

    let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &failed).finish();
    let chain = server.chain(from_github(SECRET, &form, &form));
    assert!(chain["outcome"] == "not_fixed" && chain["files"] == json!([]) && chain["source"] == "github", "{chain}");
    assert!(chain["warnings"][0].as_str().unwrap().contains("failed on commit 1111"));
    assert_eq!(from_github(SECRET, &failed, &failed).1["status"], "duplicate");
    assert!(hub.state().slack.concat().contains("*not fixed*"));
}

#[test]
fn only_mending_its_own_page_verifies_an_alert() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'\n[acceptance]\ntimeout = '1s'");
    workspace
        .write("index.html", "<h1>Home</h1><a href=\"/abuot.html\">About</a>")
        .write("about.html", "<h1>Leaflets</h1>");
    workspace.write("acceptance/about.yaml", "name: about\nsteps: [open: /, click: About, expect: Leaflets]");
    let hub = Hub::hosting(&workspace);
    let server = Server::start(&workspace, &hub, &["--open-pr"]);
    let chain = server.chain(server.alert(&[BEARER], r#"{"title": "The cart is empty", "url": "/cart"}"#));
    assert!(chain["outcome"] == "nothing_to_repair" && chain["reproduction"].is_null(), "{chain}");
    assert!(chain["warnings"][0].as_str().unwrap().contains("away from the alert's pages"), "{chain}");
    let told = hub.state().slack.concat();
    assert!(hub.state().pulls.is_empty() && told.contains("not reproduced") && !told.contains("*verified*"), "{told}");
    drop(server);

    // No link leads to the cart, so only a model can reach it. The other failure must not get in its way.
    workspace.write("cart.html", "<h1>Cart</h1><a href=\"/pya.html\">Pay</a>").write("pay.html", "<h1>Paid</h1>");
    workspace.write("acceptance/home.yaml", "name: home\nsteps: [open: /, expect: Home]");
    let journey = "name: pay\nsteps:\n- open: /cart.html\n- click: Pay\n- expect: Paid";
    let mission = json!({ "summary": "404", "journey": journey, "failing_step": "expect: Paid", "symptom": "expect: { status: 404 }" });
    let model = MockModel::answering(&[mission.to_string()]);
    let server = Server::start(&workspace, &hub, &[&["--proposers", "rules,model"], &model.repair()[3..]].concat());
    let chain = server.chain(server.alert(&[BEARER], r#"{"title": "Paying fails", "url": "/cart.html"}"#));
    assert!(chain["outcome"] == "verified" && chain["impact"]["failing"] == json!(["pay"]), "{chain}");
}
