//! An image registry that asks for a login, and keeps the logins that it is sent.

use std::sync::mpsc::{Receiver, channel};

use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::IntoResponse;
use tempfile::TempDir;

pub struct PrivateRegistry {
    pub image: String,
    /// A `DOCKER_CONFIG` that is logged in.
    pub config: TempDir,
    pub logins: Receiver<HeaderValue>,
}

impl PrivateRegistry {
    pub async fn start() -> Self {
        let (sender, logins) = channel();
        let answer = async move |headers: HeaderMap| match headers.get("authorization") {
            Some(login) => sender.send(login.clone()).map(|()| StatusCode::NOT_FOUND.into_response()).unwrap(),
            None => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=\"images\"")]).into_response(),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(answer)).await });
        let (image, config) = (format!("{address}/private:1"), TempDir::new().unwrap());
        let stored = serde_json::json!({ "auths": { address: { "auth": "YWRhOm9wZW4=" } } });
        std::fs::write(config.path().join("config.json"), stored.to_string()).unwrap();
        Self { image, config, logins }
    }
}
