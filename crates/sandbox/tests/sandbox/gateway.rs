//! The gateway records everything and changes nothing that a site could notice.

use serde_json::{Value, json};
use sitemend_core::digest::digest;
use sitemend_core::traffic::{Exchange, RECORDED_BODY_BYTES};
use sitemend_sandbox::{Gateway, Instance};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::support::*;

/// One instance serves them all, since starting it is what takes time.
#[tokio::test]
async fn it_is_invisible_on_both_back_ends() {
    for kind in BOTH {
        let site = Site::new();
        let sandbox = site.prepared(kind).await;
        let (instance, _) = site.start(&sandbox).await;
        let gateway = async || instance.gateway().await.unwrap();
        passes_headers_and_records_fields(&gateway().await).await;
        maps_redirects_to_the_inner_port(&gateway().await).await;
        carries_a_large_upload(&gateway().await).await;
        reframes_a_chunked_request(&gateway().await).await;
        records_replies(&gateway().await).await;
        streams_events(&gateway().await).await;
        tunnels_an_upgrade(&gateway().await).await;
        answers_many_at_once(&gateway().await).await;
        injects_a_status(&instance).await;
        sandbox.close().await;
    }
}

fn last(gateway: &Gateway) -> Exchange {
    gateway.traffic().read(|exchanges| exchanges.last().cloned()).unwrap()
}

fn fields(gateway: &Gateway) -> Vec<String> {
    last(gateway).fields.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

async fn connect(gateway: &Gateway, request: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(("127.0.0.1", gateway.url().port().unwrap())).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    BufReader::new(stream)
}

async fn passes_headers_and_records_fields(gateway: &Gateway) {
    let request = client().post(url(gateway, "/send//x%2Fy?to=a%20b")).form(&[("name", "Zoë & co"), ("name", "")]);
    let request =
        request.header("origin", origin(gateway)).header("cookie", "a=1").header("sec-fetch-dest", "document");
    let seen: Value = request.send().await.unwrap().json().await.unwrap();
    assert_eq!(seen["path"], "/send//x%2Fy?to=a%20b");
    let sent = json!({
        "content-type": "application/x-www-form-urlencoded",
        "origin": origin(gateway),
        "cookie": "a=1",
        "sec-fetch-dest": "document",
        "accept": "*/*",
        "host": gateway.url().authority(),
        "content-length": "26",
    });
    assert_eq!(seen["headers"], sent);
    assert_eq!(fields(gateway), ["to=a b", "name=Zoë & co", "name="]);
    let exchange = last(gateway);
    assert_eq!((exchange.status, exchange.destination.as_str()), (Some(200), "document"));
    assert_eq!(exchange.request.header("cookie"), Some("a=1"));

    let body = json!({ "user": { "name": "Ada", "age": 36 }, "tags": ["a", "b"], "rows": [{ "on": true }] });
    client().post(url(gateway, "/")).body(body.to_string()).send().await.unwrap();
    assert_eq!(fields(gateway), ["user.name=Ada", "user.age=36", "tags=a", "tags=b", "rows.0.on=true"]);
}

async fn maps_redirects_to_the_inner_port(gateway: &Gateway) {
    for host in ["127.0.0.1", "localhost", "0.0.0.0"] {
        let response = get(gateway, &format!("/inner/{host}")).await;
        assert_eq!(response.headers()["location"], url(gateway, "/next?a=1"));
        assert_eq!(response.headers().get_all("set-cookie").iter().collect::<Vec<_>>(), ["a=1", "b=2"]);
        assert_eq!(last(gateway).location, Some(url(gateway, "/next?a=1")));
    }
    assert_has(get(gateway, "/inner/example.test").await.headers()["location"].to_str().unwrap(), "//example.test:");
}

async fn carries_a_large_upload(gateway: &Gateway) {
    let part = |disposition: &str, value: &str| {
        format!("--b\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{value}\r\n")
    };
    let file = part("name=\"file\"; filename=\"big.bin\"", &"0123456789".repeat(600_000));
    let body = format!("{file}{}--b--\r\n", part("name=\"after\"", "the file"));
    let request = client().post(url(gateway, "/")).header("content-type", "multipart/form-data; boundary=b");
    let seen: Value = request.body(body.clone()).send().await.unwrap().json().await.unwrap();
    assert_eq!(seen["hash"], digest(body));
    assert_eq!(fields(gateway), ["file=big.bin", "after=the file"]);
    let recorded = last(gateway).request;
    assert_eq!((recorded.body.len(), recorded.truncated), (RECORDED_BODY_BYTES, true));
}

async fn reframes_a_chunked_request(gateway: &Gateway) {
    let request = "POST / HTTP/1.1\r\nHost: h\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n";
    let mut reply = String::new();
    connect(gateway, request).await.read_to_string(&mut reply).await.unwrap();
    assert_has(reply, &digest("abc"));
}

async fn records_replies(gateway: &Gateway) {
    let response = get(gateway, "/gzip").await;
    assert_eq!(response.headers()["content-encoding"], "gzip");
    response.bytes().await.unwrap();
    assert!(last(gateway).finished);
    assert_eq!(last(gateway).response.body, b"<p>packed</p>");

    assert_eq!(text(gateway, "/large").await.len(), 3_000_000);
    let recorded = last(gateway).response;
    assert_eq!((recorded.body.len(), recorded.truncated), (RECORDED_BODY_BYTES, true));
}

async fn streams_events(gateway: &Gateway) {
    let mut events = get(gateway, "/events").await;
    assert_eq!(events.chunk().await.unwrap().unwrap(), "data: first\n\n");
    assert!(!last(gateway).finished);

    drop(get(gateway, "/events").await);
    eventually("an abandoned stream counts as finished", async || last(gateway).finished).await;

    get(gateway, "/release").await;
    assert_eq!(events.text().await.unwrap(), "data: second\n\n");
}

async fn tunnels_an_upgrade(gateway: &Gateway) {
    let mut stream =
        connect(gateway, "GET /upgrade HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n").await;
    let mut received = String::new();
    while !received.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut received).await.unwrap(), 0, "{received}");
    }
    assert!(received.starts_with("HTTP/1.1 101") && received.contains("Upgrade: websocket"), "{received}");
    for word in ["one\n", "two\n"] {
        stream.write_all(word.as_bytes()).await.unwrap();
        received.clear();
        stream.read_line(&mut received).await.unwrap();
        assert_eq!(received, word.to_uppercase());
    }
    assert_eq!((last(gateway).status, last(gateway).finished), (Some(101), true));
}

async fn answers_many_at_once(gateway: &Gateway) {
    let client = client();
    let visit = async |_| {
        for _ in 0..5 {
            let response = client.post(url(gateway, "/")).body("once").send().await.unwrap();
            assert_eq!(response.json::<Value>().await.unwrap()["hash"], digest("once"));
        }
    };
    futures_util::future::join_all((0..20).map(visit)).await;
    assert_eq!(gateway.traffic().read(<[Exchange]>::len), 100);
}

async fn injects_a_status(instance: &Instance) {
    let gateway = instance.gateway().await.unwrap();
    gateway.tamper(Box::new(|exchange| {
        exchange.fields.iter().any(|(_, value)| value == "doomed").then_some(sitemend_sandbox::Tampering::Refuse(500))
    }));
    let post =
        async |path, value| client().post(url(&gateway, path)).form(&[("v", value)]).send().await.unwrap().status();
    assert_eq!(post("/unseen", "doomed").await, 500);
    assert!(last(&gateway).injected);
    assert_eq!(post("/passed", "fine").await, 200);
    assert!(!last(&gateway).injected);
    eventually("the site has logged its request", async || instance.log().await.contains("/passed")).await;
    assert!(!instance.log().await.contains("/unseen"));
}
