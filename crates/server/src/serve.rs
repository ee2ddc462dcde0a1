//! The server's life: listen, work through the queue, and clean up when interrupted.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::serve::ListenerExt;
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::InputError;
use tokio::net::TcpListener;

use crate::app::{App, Setup};
use crate::{api, cockpit, guard, queue};

/// What `serve` prints once it listens.
#[derive(Serialize, JsonSchema)]
pub struct Listening {
    /// Opens the cockpit; it holds the token.
    pub url: String,
    /// Scheme, host and port, to put before `/api`.
    pub origin: String,
    pub port: u16,
    pub token: String,
}

/// Returns once `setup.options.interrupt` is cancelled and every run and preview has cleaned up.
pub async fn serve(setup: Setup, announce: impl FnOnce(Listening)) -> Result<(), InputError> {
    let unusable = |cause| {
        InputError::new(format!("cannot listen on {}: {cause}", setup.address))
            .help("choose another --port; 0 picks a free one")
    };
    let listener = TcpListener::bind(setup.address).await.map_err(unusable)?;
    let address = listener.local_addr().map_err(unusable)?;
    let app = App::open(Setup { address, ..setup })?;
    for _ in 0..app.setup.workers {
        app.tasks.spawn(queue::work_through(app.clone()));
    }
    let warming = app.clone();
    tokio::task::spawn_blocking(move || warming.index.warm_up());
    announce(listening(&app.setup));

    // An event is a small write, and should not wait for the next.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    app.setup.options.interrupt.run_until_cancelled(axum::serve(listener, router(&app)).into_future()).await;
    app.tasks.close();
    app.tasks.wait().await;
    Ok(())
}

fn router(app: &Arc<App>) -> Router {
    let private = api::routes().merge(cockpit::views()).layer(from_fn_with_state(app.clone(), guard::token));
    // A route that is merged here needs no token: it must hold no data, or check its caller itself.
    let public = cockpit::shell();
    private.merge(public).layer(from_fn_with_state(app.clone(), guard::own_origin)).with_state(app.clone())
}

fn listening(setup: &Setup) -> Listening {
    let port = setup.address.port();
    let everywhere = setup.address.ip().is_unspecified();
    let origin =
        format!("http://{}", if everywhere { SocketAddr::from((Ipv4Addr::LOCALHOST, port)) } else { setup.address });
    let token = setup.token.as_str().to_owned();
    let query: String = url::form_urlencoded::byte_serialize(token.as_bytes()).collect();
    Listening { url: format!("{origin}/?token={query}"), origin, port, token }
}
