//! Reading what a running copy has stored and mailed.

use sitemend_core::settings::Serve;
use sitemend_sandbox::Look;

use crate::support::*;

const APP: &str = r#"import os, smtplib, sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer
db = sqlite3.connect("data/shop.db", isolation_level=None)
db.execute("create table orders (n)")
class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/order":
            db.execute("insert into orders values (7)")
            with smtplib.SMTP("localhost", int(os.environ["SMTP_PORT"])) as server:
                server.login("shop", "any")
                server.sendmail("shop@example.com", ["ada@example.com", "copy@example.com"], "Subject: Hi\n\n.\nSeven")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(db.execute("select count(*) from orders").fetchone()[0]).encode())
HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()"#;

#[tokio::test]
async fn rows_and_mail_are_read_in_a_large_copy_which_can_go_back() {
    for kind in BOTH {
        let mut site = Site::empty();
        site.write("app.py", APP);
        site.write("data/.keep", "");
        (0..400).for_each(|nth| site.write(&format!("pages/{nth}.html"), "page"));
        site.settings.serve = Serve::Command(command(["python3", "app.py"]));
        site.env.insert("SMTP_PORT".into(), "2526".into());
        let sandbox = site.prepared(kind).await;
        let (instance, gateway) = site.start(&sandbox).await;
        let start = instance.mark().await.unwrap();
        let mut now = start.clone();
        for (orders, look) in [(1, Look::Whole), (2, Look::Quick)] {
            assert_eq!(text(&gateway, "/order").await, orders.to_string());
            let stored = instance.stored_since(&mut now, look).await.unwrap();
            assert_eq!((stored.before["orders"].len(), stored.after["orders"].len()), (orders - 1, orders));
            let [(_, mail)] = &stored.after["mail"][..] else { panic!("{stored:?}") };
            assert_eq!((&*mail["to"], mail["body"].trim()), ("ada@example.com, copy@example.com", ".\nSeven"));
        }
        assert!(instance.rewind(&mut now, &start).await.unwrap());
        assert_eq!(text(&gateway, "/").await, "0");
        assert!(instance.stored_since(&mut now, Look::Whole).await.unwrap().before.is_empty());
        sandbox.close().await;
    }
}
