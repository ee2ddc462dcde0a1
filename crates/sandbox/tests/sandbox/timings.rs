//! A benchmark, not a test: `cargo test --workspace --test sandbox timings -- --ignored --nocapture`.

use std::time::{Duration, Instant};

use sitemend_core::settings::Service;
use sitemend_sandbox::SandboxKind;

use crate::support::*;

const ROUNDS: usize = 9;

async fn timed<T>(times: &mut Vec<Duration>, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let result = work.await;
    times.push(started.elapsed());
    result
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn medians() {
    for kind in BOTH {
        let site = Site::new();
        let [mut prepare, mut start, mut gateways, mut request, mut close] = Default::default();
        for _ in 0..ROUNDS {
            let sandbox = timed(&mut prepare, site.prepared(kind)).await;
            let instance = timed(&mut start, sandbox.start(&site.snapshot())).await.unwrap();
            let gateway = timed(&mut gateways, instance.gateway()).await.unwrap();
            let client = client();
            for _ in 0..20 {
                let visit = async { client.get(url(&gateway, "/file/app.py")).send().await?.bytes().await };
                assert!(timed(&mut request, visit).await.unwrap().starts_with(b"\"\"\""));
            }
            timed(&mut close, sandbox.close()).await;
        }
        let rows =
            [("prepare", prepare), ("start", start), ("gateway", gateways), ("request", request), ("close", close)];
        for (name, mut times) in rows {
            times.sort();
            println!("{kind:?} {name}: {:.1?}", times[times.len() / 2]);
        }
    }
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn beside_postgresql() {
    let mut site = Site::new();
    site.settings.services.push(Service {
        name: "db".into(),
        image: "sitemend-postgres:local".into(),
        port: 5432,
        command: None,
        env: Default::default(),
        ready: None,
        user: None,
    });
    let (sandbox, mut times) = (site.prepared(SandboxKind::Docker).await, Vec::new());
    for _ in 0..ROUNDS {
        timed(&mut times, sandbox.start(&site.snapshot())).await.unwrap().stop_and_wait().await;
    }
    sandbox.close().await;
    times.sort();
    println!("start beside PostgreSQL: {:.1?}", times[times.len() / 2]);
}
