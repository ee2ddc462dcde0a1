//! The SMTP sink of a local copy, on a port of its own.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;

use crate::cell::HOST;
use crate::mail::SINK;

/// `None` if the site has taken the port.
pub(super) async fn open(port: u16, file: PathBuf) -> Option<AbortOnDropHandle<()>> {
    let listener = TcpListener::bind((HOST, port)).await.ok()?;
    Some(AbortOnDropHandle::new(tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            if let Err(cause) = serve(connection, &file) {
                tracing::warn!("the mail sink could not take a connection: {cause}");
            }
        }
    })))
}

/// The shell ends with its connection.
fn serve(connection: TcpStream, file: &Path) -> io::Result<()> {
    let connection = connection.into_std()?;
    connection.set_nonblocking(false)?;
    connection.set_nodelay(true)?;
    let (input, output) = (OwnedFd::from(connection.try_clone()?), OwnedFd::from(connection));
    let mut sink = Command::new("/bin/sh");
    sink.args(["-c", SINK, "sitemend-mail"]).arg(file).env_clear();
    sink.stdin(input).stdout(output).stderr(Stdio::null()).spawn().map(drop)
}
