//! Numbered commands and their replies over a WebSocket, which is how both protocols talk.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::{SinkExt, StreamExt};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_util::task::AbortOnDropHandle;

use super::{Fault, Reply, text};
use crate::BrowserError;

const LARGEST_MESSAGE: usize = 256 << 20;
/// The library zeroes its whole buffer before each read, and most messages are small.
const READ_BUFFER: usize = 8 << 10;

#[derive(Clone)]
pub struct Socket(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    /// `None` once the connection has ended.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>,
}

/// The connection lasts as long as this does.
pub type Pump = AbortOnDropHandle<()>;

impl Socket {
    /// `on_event` sees events in order, each before any later reply is handed over.
    pub async fn connect(
        address: &str,
        mut on_event: impl FnMut(&Socket, &Value) + Send + 'static,
    ) -> Result<(Self, Pump), BrowserError> {
        let limits = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER)
            .max_frame_size(Some(LARGEST_MESSAGE))
            .max_message_size(Some(LARGEST_MESSAGE));
        let (mut stream, _) = tokio_tungstenite::connect_async_with_config(address, Some(limits), true)
            .await
            .map_err(|error| BrowserError::new(format!("cannot connect to the browser: {error}")))?;
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let socket =
            Self(Arc::new(Shared { outgoing, next_id: AtomicU64::new(1), waiting: Mutex::new(Some(HashMap::new())) }));
        let own = socket.clone();
        let pump = tokio::spawn(async move {
            loop {
                tokio::select! {
                    Some(command) = queue.recv() => if stream.send(Message::text(command)).await.is_err() { break },
                    incoming = stream.next() => match incoming {
                        Some(Ok(Message::Text(message))) => own.receive(&message, &mut on_event),
                        Some(Ok(_)) => {}
                        _ => break,
                    },
                }
            }
            *own.waiting() = None;
        });
        Ok((socket, AbortOnDropHandle::new(pump)))
    }

    /// Sends at once, so that several commands can be under way, in order, before the first is awaited.
    pub fn call(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Reply<Value>> + use<> {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = oneshot::channel();
        if let Some(waiting) = self.waiting().as_mut() {
            waiting.insert(id, sender);
        }
        let mut command = json!({ "id": id, "method": method });
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        tracing::trace!(id, method, "command");
        let _ = self.0.outgoing.send(command.to_string());
        async move {
            let mut reply: Value = receiver.await.map_err(|_| Fault::Disconnected)?;
            match &reply["error"] {
                Value::Null => Ok(reply["result"].take()),
                Value::String(kind) => Err(Fault::Refused(format!("{kind}: {}", text(&reply["message"])))),
                error => Err(Fault::Refused(text(&error["message"]).to_owned())),
            }
        }
    }

    /// For a command whose reply does not matter.
    pub fn send(&self, session: Option<&str>, method: &str, params: Value) {
        drop(self.call(session, method, params));
    }

    fn receive(&self, message: &str, on_event: &mut impl FnMut(&Socket, &Value)) {
        let Ok(message) = serde_json::from_str::<Value>(message) else { return };
        tracing::trace!(id = %message["id"], method = %message["method"], "message");
        match message["id"].as_u64() {
            Some(id) => {
                if let Some(sender) = self.waiting().as_mut().and_then(|waiting| waiting.remove(&id)) {
                    let _ = sender.send(message);
                }
            }
            None => on_event(self, &message),
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Option<HashMap<u64, oneshot::Sender<Value>>>> {
        self.0.waiting.lock()
    }
}
