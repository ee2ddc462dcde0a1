//! A site that is already up sees its own name, and the browser sees only the gateway's.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Html;
use axum::routing::get as route;
use sitemend_sandbox::{SandboxError, external};

use crate::support::*;

#[tokio::test]
async fn names_are_mapped_both_ways() {
    let echo = async |headers: HeaderMap| {
        ["host", "origin", "referer", "authorization"].map(|name| headers[name].to_str().unwrap()).join(" ")
    };
    let own = |headers: &HeaderMap| format!("http://{}", headers["host"].to_str().unwrap());
    let login = async move |headers: HeaderMap| {
        let cookie = "id=1; Domain=localhost; HttpOnly".to_owned();
        (StatusCode::FOUND, [("location", format!("{}/home#top", own(&headers))), ("set-cookie", cookie)])
    };
    let page =
        async move |headers: HeaderMap| Html(format!("<a href='{0}/a'></a><a href='{0}9/b'></a>", own(&headers)));
    let port =
        serve(Router::new().route("/", route(echo)).route("/login", route(login)).route("/page", route(page))).await;
    let instance = external(&format!("http://ada:p%40ss@localhost:{port}").parse().unwrap()).unwrap();
    let gateway = instance.gateway().await.unwrap();

    let request =
        client().get(url(&gateway, "/")).header("origin", origin(&gateway)).header("referer", url(&gateway, "/x"));
    let seen = request.send().await.unwrap().text().await.unwrap();
    assert_eq!(seen, format!("localhost:{port} http://localhost:{port} http://localhost:{port}/x Basic YWRhOnBAc3M="));
    let response = get(&gateway, "/login").await;
    assert_eq!(response.headers()["location"], url(&gateway, "/home#top"));
    assert_eq!(response.headers()["set-cookie"], "id=1; HttpOnly");
    let links = format!("<a href='{}/a'></a><a href='http://localhost:{port}9/b'></a>", origin(&gateway));
    assert_eq!(text(&gateway, "/page").await, links);
    instance.health().await.unwrap();
}

#[tokio::test]
async fn a_site_that_is_down_is_not_a_failing_site() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let instance = external(&format!("http://{}", socket.local_addr().unwrap()).parse().unwrap()).unwrap();
    assert!(matches!(instance.health().await, Err(SandboxError::Engine { .. })));
    assert!(matches!(external(&"file:///site".parse().unwrap()), Err(SandboxError::Input(_))));
}
