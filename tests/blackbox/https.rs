//! `test --url` with an HTTPS site. Only Linux takes its trusted certificates from `SSL_CERT_FILE`.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{NEW_CERTIFICATE, Ran, Workspace};

/// Prints its port, and serves until its input closes.
const SERVER: &str = "import ssl, sys, threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
server = ThreadingHTTPServer(('127.0.0.1', 0), SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('certificate.pem', 'key.pem')
server.socket = tls.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
";

#[test]
fn a_trusted_site_is_tested_and_an_untrusted_one_is_not() {
    let site = Workspace::new();
    let made = Command::new("openssl").args(NEW_CERTIFICATE.split(' ')).current_dir(site.site()).output().unwrap();
    assert!(made.status.success());
    let mut server = Command::new("python3");
    server.args(["-c", SERVER]).current_dir(site.site()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.stderr(Stdio::null()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("https://127.0.0.1:{port}");
    site.write("index.html", format!("<a href='{url}/next.html'>Onward</a>")).write("next.html", "Arrived");
    site.write("sitemend.toml", "[site]\nstatic = '.'");
    site.write("acceptance/a.yaml", "name: a\nsteps:\n- open: /\n- click: Onward\n- expect: { text: Arrived }");

    let test = || site.command(&["test", "--json", "--url", &url]);
    Ran::of(test().env("SSL_CERT_FILE", site.site().join("certificate.pem"))).ends("passed", 0);
    let untrusted = Ran::of(&mut test());
    assert!(untrusted.ends("inconclusive", 3).stdout.contains("certificate"), "{untrusted}");
    server.wait().unwrap();
}
