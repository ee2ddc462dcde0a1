//! Lets a pod, which has no network, reach one port of this machine: its suite's gateway.
//!
//! Connections can only be made inwards. So for each one that the pod takes, it opens a socket and says so, and we dial that.

use std::sync::Arc;
use std::time::Duration;

use sitemend_core::pattern;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::engine::random_hex;
use super::relay::Pod;
use crate::cell::HOST;
use crate::error::{Result, SandboxError};
use crate::gateway::Endpoint;
use crate::output::Tail;

const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(3);

/// The pod reaches `port` on its own loopback until the handle is dropped.
pub(super) async fn open(pod: &Arc<Pod>, port: u16) -> Result<AbortOnDropHandle<()>> {
    let (key, log) = (random_hex(), Tail::default());
    let listen = format!("TCP4-LISTEN:{port},bind={HOST},fork,reuseaddr,nodelay,backlog=512");
    let announce = format!("SYSTEM:exec socat -d -d FD\\:0 UNIX-LISTEN\\:/tmp/{key}$$,nofork");
    let relay = pod.socat_by_the_door(&["-d", "-d", &listen, &announce], &log).await?;
    let listening = async {
        while !log.text().contains("listening on") {
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
    };
    tokio::time::timeout(OPEN_TIMEOUT, listening)
        .await
        .map_err(|_| SandboxError::engine(format!("the suite's relay did not start: {}", log.text())))?;
    let door = pod.endpoint.clone();
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        let (_relay, mut connections) = (relay, JoinSet::new());
        loop {
            let news = log.take_lines();
            let sockets = pattern!(r#"listening on AF=1 "/tmp/([0-9a-f]+)""#).captures_iter(&news);
            for socket in sockets.map(|found| found[1].to_owned()).filter(|socket| socket.starts_with(&key)) {
                connections.spawn(join(Endpoint { key: Some(socket), ..door.clone() }, port));
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
    })))
}

async fn join(socket: Endpoint, port: u16) -> std::io::Result<()> {
    let (mut inner, mut outer) = tokio::try_join!(socket.connect(), TcpStream::connect((HOST, port)))?;
    outer.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut inner, &mut outer).await.map(drop)
}
