//! One exchange: read the request, ask the rule, pass it on, pass the reply back.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use http::{HeaderMap, Request, Response, StatusCode, Uri, Version, header};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use sitemend_core::state::MAILED_LINK;
use sitemend_core::traffic::{Exchange, Message};
use tokio::sync::oneshot;

use super::recording::{self, Record};
use super::spool::Spool;
use super::upstream::PORT_HEADER;
use super::{Shared, Tampering, fields, mailed_link, mapping};

/// A request that the browser sends and then abandons would still have reached a site with no gateway before it.
const ABANDONED_GRACE: Duration = Duration::from_secs(2);

pub(super) async fn answer(shared: Arc<Shared>, request: Request<Incoming>) -> Response<Body> {
    let (mut head, body) = request.into_parts();
    let upgrade = head.extensions.remove::<OnUpgrade>();
    head.uri = head.uri.path_and_query().cloned().map_or_else(Uri::default, Uri::from);
    let headers = recording::header_list(&head.headers);
    let mut exchange = Exchange {
        method: head.method.to_string(),
        path: head.uri.to_string(),
        destination: text(&head.headers, "sec-fetch-dest").to_owned(),
        fields: fields::of_query(head.uri.query().unwrap_or_default()),
        request: Arc::new(Message { headers: headers.clone(), ..Message::default() }),
        ..Exchange::default()
    };
    // An exchange shows only once its fields are known, unless its body is slow to come.
    let mut reading = std::pin::pin!(async {
        let spool = Spool::read(body).await?;
        let fields = fields::of_body(text(&head.headers, "content-type"), &spool).await;
        Ok::<_, String>((spool, fields))
    });
    let (read, early) = match tokio::time::timeout(Duration::from_millis(20), &mut reading).await {
        Ok(read) => (read, None),
        Err(_) => {
            let record = Record::begin(&shared.traffic(), exchange.clone());
            (reading.await, Some(record))
        }
    };
    let spool = read.map(|(spool, fields)| {
        exchange.fields.extend(fields);
        exchange.request = Arc::new(Message { headers, body: spool.start().to_vec(), truncated: spool.is_long() });
        spool
    });
    let record = early.unwrap_or_else(|| Record::begin(&shared.traffic(), exchange.clone()));
    record.update(|recorded| *recorded = exchange.clone());
    let spool = match spool {
        Ok(spool) => spool,
        Err(error) => return fail(&record, StatusCode::BAD_REQUEST, error),
    };

    if let Some(mailbox) = shared.mailbox.get().filter(|_| exchange.path_only() == MAILED_LINK) {
        let (status, reply) = mailed_link::reply(mailbox, &exchange).await;
        return make_up(record, status, Some(&reply));
    }
    let (mut head, tampering) = (head.clone(), shared.tampering(&exchange));
    let spool = match &tampering {
        Some(Tampering::Refuse(status)) => return make_up(record, *status, None),
        Some(Tampering::Answer(status, reply)) => return make_up(record, *status, Some(reply)),
        Some(Tampering::Stall) => return std::future::pending().await,
        Some(Tampering::Rewrite { path, body }) => {
            let spool = Spool::of(body.clone());
            head.uri = path.parse().unwrap_or(head.uri);
            head.headers.insert(header::CONTENT_LENGTH, spool.len().into());
            let mut fields = fields::of_query(head.uri.query().unwrap_or_default());
            fields.extend(fields::of_body(text(&head.headers, "content-type"), &spool).await);
            record.update(|exchange| (exchange.path, exchange.fields) = (path.clone(), fields));
            spool
        }
        Some(Tampering::Repeat) | None => spool,
    };

    let origin = match text(&head.headers, "host") {
        _ if head.headers.contains_key(PORT_HEADER) => shared.url.origin().ascii_serialization(),
        "" => shared.url.origin().ascii_serialization(),
        host => format!("http://{host}"),
    };
    frame_request(&mut head.headers, spool.len());
    mapping::request(&shared.upstream, &origin, &mut head.headers);
    let record = match tampering {
        Some(Tampering::Repeat) => {
            let first =
                forward(&shared, Request::from_parts(head.clone(), spool.body()), origin.clone(), &record).await;
            drop(first.map(|response| recording::record_response(record, response)));
            Record::begin(&shared.traffic, exchange)
        }
        _ => record,
    };
    let response = match forward(&shared, Request::from_parts(head, spool.body()), origin, &record).await {
        Ok(response) => response,
        Err(error) => return fail(&record, StatusCode::BAD_GATEWAY, error),
    };
    pass_back(&shared, record, response, upgrade)
}

fn make_up(record: Record, status: u16, reply: Option<&Message>) -> Response<Body> {
    record.update(|exchange| exchange.injected = true);
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let response = reply.and_then(|reply| {
        let kept = reply.headers.iter().filter(|(name, _)| ["content-type", "location"].contains(&name.as_str()));
        let head = kept.fold(Response::builder().status(status), |head, (name, value)| head.header(name, value));
        head.body(Body::from(reply.body.clone())).ok()
    });
    recording::record_response(record, response.unwrap_or_else(|| (status, status.to_string()).into_response()))
}

async fn forward(
    shared: &Arc<Shared>,
    request: Request<Body>,
    origin: String,
    record: &Record,
) -> Result<Response<Body>, String> {
    let (mut sender, receiver) = oneshot::channel();
    let (upstream, note_status) = (shared.upstream.clone(), record.status_setter());
    shared.spawn(async move {
        let reply = async { mapping::response(&upstream, &origin, upstream.send(request).await?).await };
        let abandoned = async {
            sender.closed().await;
            tokio::time::sleep(ABANDONED_GRACE).await;
        };
        let reply = tokio::select! { reply = reply => reply, () = abandoned => return };
        if let Err(Ok(unheard)) = sender.send(reply) {
            note_status(unheard.status());
        }
    });
    receiver.await.unwrap_or_else(|_| Err("the gateway has stopped".to_owned()))
}

fn pass_back(
    shared: &Shared,
    record: Record,
    mut response: Response<Body>,
    upgrade: Option<OnUpgrade>,
) -> Response<Body> {
    *response.version_mut() = Version::HTTP_11;
    match upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        Some(browser) => shared.spawn(tunnel(browser, hyper::upgrade::on(&mut response))),
        // These describe the connection to the site, not the browser's.
        None => {
            for name in ["connection", "keep-alive", "transfer-encoding"] {
                response.headers_mut().remove(name);
            }
        }
    }
    recording::record_response(record, response)
}

async fn tunnel(browser: OnUpgrade, site: OnUpgrade) {
    if let Ok((browser, site)) = tokio::try_join!(browser, site) {
        tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(site)).await.ok();
    }
}

/// The whole body is at hand, and many small servers cannot read chunks.
fn frame_request(headers: &mut HeaderMap, length: u64) {
    headers.remove(header::EXPECT);
    if headers.remove(header::TRANSFER_ENCODING).is_some() {
        headers.insert(header::CONTENT_LENGTH, length.into());
    }
}

/// The exchange keeps no status, since the site gave none.
fn fail(record: &Record, status: StatusCode, error: String) -> Response<Body> {
    record.update(|exchange| exchange.error = Some(error.clone()));
    (status, format!("sitemend: {error}\n")).into_response()
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
