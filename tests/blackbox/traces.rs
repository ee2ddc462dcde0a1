//! Traces, and the secrets that neither they nor anything else may hold.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::checks::faulty_library;
use crate::mock_model::MockModel;
use crate::support::{NEW_CERTIFICATE, Ran, Workspace, files_under, patch};

const STATUS_CODE_ERROR: u8 = 2;

/// Keeps the protobuf that it is sent, in which names and values stand as plain text.
struct Collector {
    url: String,
    received: Arc<Mutex<Vec<u8>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Collector {
    fn start() -> Self {
        let (runtime, received) = (tokio::runtime::Runtime::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, kept) = (format!("http://{}", listener.local_addr().unwrap()), received.clone());
        let keep = move |body: axum::body::Bytes| async move { kept.lock().unwrap().extend(body) };
        runtime.spawn(
            axum::serve(listener, axum::Router::new().route("/v1/traces", axum::routing::post(keep))).into_future(),
        );
        Self { url, received, _runtime: runtime }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.received.lock().unwrap()).into_owned()
    }

    /// The names of the spans of one kind whose status is an error. The numbers are those of OTLP's `trace.proto`.
    fn failed(&self, kind: &str) -> Vec<String> {
        let (spans, name, attribute_texts, status_code) = ([1, 2, 2], [5], [9, 2, 1], [15, 3]);
        let received = self.received.lock().unwrap();
        let of_kind = values(&received, &spans)
            .into_iter()
            .filter(|span| values(span, &attribute_texts).contains(&kind.as_bytes()));
        let failed = of_kind.filter(|span| values(span, &status_code).concat() == [STATUS_CODE_ERROR]);
        failed.map(|span| String::from_utf8(values(span, &name).concat()).unwrap()).collect()
    }
}

/// The bytes of every value that a path of field numbers leads to in a protobuf message.
fn values<'a>(mut message: &'a [u8], path: &[usize]) -> Vec<&'a [u8]> {
    let [wanted, below @ ..] = path else { return vec![message] };
    let varint_length = |bytes: &[u8]| bytes.iter().position(|byte| *byte < 0x80).unwrap() + 1;
    let take_varint = |bytes: &mut &[u8]| {
        let digits = bytes.split_off(..varint_length(bytes)).unwrap();
        digits.iter().rev().fold(0, |number, digit| (number << 7) | usize::from(digit & 0x7f))
    };
    let mut found = Vec::new();
    while !message.is_empty() {
        let key = take_varint(&mut message);
        let length = match key & 7 {
            0 => varint_length(message),
            1 => 8,
            2 => take_varint(&mut message),
            _ => 4,
        };
        let value = message.split_off(..length).unwrap();
        if key >> 3 == *wanted {
            found.extend(values(value, below));
        }
    }
    found
}

#[test]
fn a_repair_is_traced_and_no_output_holds_a_key_a_secret_or_a_cookie() {
    let workspace = Workspace::sample("contact", &["wrong-endpoint"]);
    workspace.replace("acceptance/journeys.yaml", "value: Ada }", "value: \"${secret.NAME}\" }");
    workspace.replace(
        "app.py",
        "self.end_headers()",
        "self.send_header('Set-Cookie', 's=can' + 'ary'); self.end_headers()",
    );
    // The site's log quotes each request, so the secret reaches it URL-encoded.
    workspace.replace(
        "app.py",
        "        if urlsplit(self.path).path == \"/send",
        "        print(body)\n        if urlsplit(self.path).path == \"/send",
    );
    let action = workspace
        .read("templates/contact.html")
        .split("action=")
        .nth(1)
        .unwrap()
        .split(['>', ' '])
        .next()
        .unwrap()
        .to_owned();
    let model = MockModel::answering(&[patch(&[("templates/contact.html", &action, "\"/send\"")]).to_string()]);
    let collector = Collector::start();
    let mut command = workspace.command(&[&model.repair()[..], &["--json"]].concat());
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("SITEMEND_LOG", "debug");
    let ran = Ran::of(command.env("SITEMEND_SECRET_NAME", "canary name&more").env("OPENAI_API_KEY", "canary-key"));
    ran.ends("verified", 0);

    let spans = collector.text();
    let stages = [
        "sitemend repair",
        "baseline",
        "open /",
        "RETRIEVER",
        "attempt from model",
        "GUARDRAIL",
        "candidate",
        "challenges",
    ];
    for wanted in stages.into_iter().chain(["gen_ai.usage.input_tokens", "llm.token_count.total", "verified"]) {
        assert!(spans.contains(wanted), "no span has {wanted}");
    }
    let failed = collector.failed("TOOL");
    assert!(!failed.is_empty() && failed.iter().all(|step| step.contains("Thank you")), "{failed:?}");
    let stored = files_under(&workspace.home()).into_iter();
    let stored = stored.map(|(path, bytes)| (path.display().to_string(), String::from_utf8_lossy(&bytes).into_owned()));
    let told = [("spans", spans), ("prompts", model.prompts().concat()), ("stdout", ran.stdout), ("log", ran.stderr)];
    for (place, text) in stored.chain(told.map(|(place, text)| (place.to_owned(), text))) {
        let line = text.lines().find(|line| line.contains("canary"));
        assert_eq!(line.map(|line| line.chars().take(400).collect::<String>()), None, "in {place}");
    }
}

#[test]
fn a_model_that_refuses_the_call_has_a_failed_span() {
    let (workspace, collector) = (faulty_library(), Collector::start());
    let mut command = workspace.command(&["repair", "--model", "openai:mock", "--model-url", &collector.url, "--json"]);
    Ran::of(command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)).ends("inconclusive", 3);
    assert_eq!(collector.failed("LLM"), ["chat"]);
}

#[test]
fn a_collector_that_never_answers_costs_no_verdict() {
    let (workspace, silent) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    workspace.write("sitemend.toml", "[[acceptance.checks]]\ncommand = ['true']");
    let mut command = workspace.command(&["test", "--json"]);
    let ran = Ran::of(command.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", silent.local_addr().unwrap())));
    assert!(ran.ends("passed", 0).stderr.contains("may not have reached the collector"), "{ran}");
}

/// Wants the client's certificate. It prints its port, then one request's body.
const TLS_COLLECTOR: &str = "import ssl, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        sys.stdout.buffer.write(self.rfile.read(int(self.headers['Content-Length'])))
        self.send_response(200)
        self.end_headers()
server = HTTPServer(('127.0.0.1', 0), Collector)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('certificate.pem', 'key.pem')
tls.load_verify_locations('certificate.pem')
tls.verify_mode = ssl.CERT_REQUIRED
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.timeout = 120
server.handle_request()
";

#[test]
fn a_collector_with_mutual_tls_gets_the_trace_under_the_users_service_name() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[[acceptance.checks]]\ncommand = ['true']");
    let made = Command::new("openssl").args(NEW_CERTIFICATE.split(' ')).current_dir(workspace.root()).output();
    assert!(made.unwrap().status.success());
    for (variable, expected) in [("", "attribute"), ("variable", "variable")] {
        let mut collector = Command::new("python3");
        collector.args(["-c", TLS_COLLECTOR]).current_dir(workspace.root()).stdout(Stdio::piped());
        let mut collector = collector.spawn().unwrap();
        let (mut output, mut port, mut body) =
            (BufReader::new(collector.stdout.take().unwrap()), String::new(), Vec::new());
        output.read_line(&mut port).unwrap();
        let ran = Ran::of(workspace.command(&["test", "--json"]).envs([
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &*format!("https://127.0.0.1:{}", port.trim())),
            ("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", "../certificate.pem"),
            ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", "../certificate.pem"),
            ("OTEL_EXPORTER_OTLP_CLIENT_KEY", "../key.pem"),
            ("OTEL_RESOURCE_ATTRIBUTES", "team=a, service.name=attribute"),
            ("OTEL_SERVICE_NAME", variable),
        ]));
        output.read_to_end(&mut body).and_then(|_| collector.wait()).unwrap();
        let attributes = values(&body, &[1, 1, 1]);
        let name = attributes.iter().find(|attribute| values(attribute, &[1]) == [b"service.name"]);
        assert_eq!(name.map(|name| values(name, &[2, 1])), Some(vec![expected.as_bytes()]), "{ran}");
    }
}
