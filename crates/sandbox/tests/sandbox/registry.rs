//! Pulling, from a registry that the test serves on loopback.

use std::collections::HashMap;
use std::io::Write;

use axum::Router;
use axum::http::{StatusCode, Uri};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use sitemend_core::digest::digest;
use sitemend_core::settings::Image;
use sitemend_sandbox::{SandboxError, SandboxKind::Docker};

use crate::support::*;

const MANIFEST: &str = "application/vnd.docker.distribution.manifest.v2+json";

/// Serves `tiny:latest`, an image of one file. Returns the port and the digests that Docker may use as its id.
async fn registry() -> (u16, [String; 2]) {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    tar.append_data(&mut header, unique(), std::io::empty()).unwrap();
    let tar = tar.into_inner().unwrap();
    let mut layer = GzEncoder::new(Vec::new(), Compression::fast());
    layer.write_all(&tar).unwrap();
    let layer = layer.finish().unwrap();

    let id = |bytes: &[u8]| format!("sha256:{}", digest(bytes));
    let architecture = docker(&["version", "--format={{.Server.Arch}}"]).await;
    let config = json!({ "architecture": architecture, "os": "linux", "config": {}, "rootfs": { "type": "layers", "diff_ids": [id(&tar)] } });
    let config = config.to_string().into_bytes();
    let blob = |kind, bytes: &[u8]| json!({ "mediaType": kind, "size": bytes.len(), "digest": id(bytes) });
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": blob("application/vnd.docker.container.image.v1+json", &config),
        "layers": [blob("application/vnd.docker.image.rootfs.diff.tar.gzip", &layer)],
    });
    let manifest = manifest.to_string().into_bytes();
    let ids = [id(&config), id(&manifest)];
    let files = HashMap::from([
        ("/v2/".to_owned(), Vec::new()),
        ("/v2/tiny/manifests/latest".to_owned(), manifest.clone()),
        (format!("/v2/tiny/manifests/{}", id(&manifest)), manifest),
        (format!("/v2/tiny/blobs/{}", id(&config)), config),
        (format!("/v2/tiny/blobs/{}", id(&layer)), layer),
    ]);
    let answer = move |uri: Uri| {
        let file = files.get(uri.path()).cloned().ok_or(StatusCode::NOT_FOUND);
        async move {
            file.map(|bytes| ([("content-type", MANIFEST.to_owned()), ("docker-content-digest", id(&bytes))], bytes))
        }
    };
    (serve(Router::new().fallback(answer)).await, ids)
}

#[tokio::test]
async fn a_missing_image_is_pulled_once() {
    let (port, ids) = registry().await;
    let mut site = Site::new();
    let name = format!("127.0.0.1:{port}/tiny");
    site.settings.image = Some(Image::Named(name.clone()));
    for expected in [vec![format!("pulling {name}")], vec![]] {
        let sandbox = site.prepared(Docker).await;
        sandbox.close().await;
        assert!(ids.contains(&sandbox.image_id().unwrap()));
        assert_eq!(site.take_progress(), expected);
    }
    docker(&["rmi", &name]).await;

    site.settings.image = Some(Image::Named(format!("127.0.0.1:{port}/absent:1")));
    let error = site.failure(Docker).await;
    assert!(
        matches!(&error, SandboxError::Engine { message, .. } if message.contains("could not be pulled")),
        "{error:?}"
    );
    assert_eq!(leftovers(&site.run).await, [""; 0]);
}
