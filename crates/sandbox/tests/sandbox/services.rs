//! Services from an image made as the stock database images are: no `USER`, a volume that its account owns, and a
//! passing server on loopback while it initialises.

use sitemend_core::settings::Service;
use sitemend_sandbox::SandboxKind::Docker;

use crate::support::*;

/// Answers each connection with the lines of `rows`, after adding what it was sent.
const SERVER: &str = "import os, signal, socket, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
if not os.path.exists('/data/rows'):
    with socket.create_server(('127.0.0.1', 7000)): time.sleep(1.5)
    open('/data/rows', 'x')
server = socket.create_server(('0.0.0.0', 7000))
open('/tmp/listening', 'w')
while True:
    with server.accept()[0] as client, open('/data/rows', 'ab+') as rows:
        if row := client.recv(99): rows.write(row); rows.seek(0); client.send(rows.read())";

fn adds(row: &str) -> String {
    format!("import os, socket; db = socket.create_connection(('db', 7000)); db.send({row}); print(db.recv(999))")
}

#[tokio::test]
async fn a_service_is_awaited_runs_as_its_datas_owner_and_is_cloned_after_setup() {
    let (mut site, image) = (Site::new(), Site::empty());
    image.write("server.py", SERVER);
    let steps = "COPY server.py /\nRUN mkdir -m 700 /data && chown mail /data\nVOLUME /data\nEXPOSE 7000";
    image.write(
        "Dockerfile",
        format!("FROM {IMAGE}\nLABEL test={}\n{steps}\nCMD [\"python3\", \"/server.py\"]", site.run),
    );
    docker(&["build", "--quiet", "--tag", &site.run, image.path("").to_str().unwrap()]).await;
    let (name, image) = ("db".to_owned(), site.run.clone());
    let service = Service { name, image, port: 7000, command: None, ready: None, env: [].into(), user: None };
    site.settings.setup = vec![python(&adds("os.urandom(4).hex().encode()"))];
    let is_listening = command(["test", "-e", "/tmp/listening"]);
    for ready in [None, Some(is_listening)] {
        site.settings.services = vec![Service { ready, ..service.clone() }];
        let (sandbox, program) = (site.prepared(Docker).await, adds("b' and mine'"));
        let (first, second) = (site.python(&sandbox, &program).await, site.python(&sandbox, &program).await);
        sandbox.close().await;
        assert!(first.output.ends_with(" and mine'\n") && first.output.len() == 21, "{first:?}");
        assert_eq!(first, second);
    }
    assert_eq!(leftovers(&site.run).await, [""; 0]);
    docker(&["rmi", &site.run]).await;
}
