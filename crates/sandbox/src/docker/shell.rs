//! A shell that stays open in a container. The engine takes a tenth of a second to start a command or to hand out a file,
//! and the judge asks for both after every probe.

use std::pin::Pin;
use std::time::Duration;

use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::Mutex;

use super::engine::{Engine, random_hex};

const LARGEST_OUTPUT_BYTES: usize = 64 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(20);

pub(super) struct Shell {
    engine: Engine,
    container: String,
    session: Mutex<Option<Session>>,
}

struct Session {
    input: Pin<Box<dyn AsyncWrite + Send>>,
    output: BoxStream<'static, Result<bytes::Bytes, bollard::errors::Error>>,
}

impl Shell {
    pub fn new(engine: &Engine, container: &str) -> Self {
        Self { engine: engine.clone(), container: container.to_owned(), session: Mutex::default() }
    }

    /// What `script` prints, if the image has a shell and it exits with 0. `input` is whole lines.
    pub async fn run(&self, script: &str, input: &str) -> Option<Vec<u8>> {
        let mut kept = self.session.lock().await;
        // A call that is dropped or fails takes its session along, so no later one reads the rest of its output.
        let mut session = match kept.take() {
            Some(session) => session,
            None => self.open().await?,
        };
        let (has_succeeded, printed) = tokio::time::timeout(TIME_LIMIT, session.run(script, input)).await.ok()??;
        *kept = Some(session);
        has_succeeded.then_some(printed)
    }

    pub fn container(&self) -> &str {
        &self.container
    }

    async fn open(&self) -> Option<Session> {
        let cmd = Some(vec!["sh".to_owned()]);
        let config = ExecConfig { cmd, attach_stdin: Some(true), attach_stdout: Some(true), ..Default::default() };
        let id = self.engine.docker.create_exec(&self.container, config).await.ok()?.id;
        match self.engine.docker.start_exec(&id, None).await.ok()? {
            StartExecResults::Attached { output, input } => {
                Some(Session { input, output: output.map_ok(|piece| piece.into_bytes()).boxed() })
            }
            StartExecResults::Detached => None,
        }
    }
}

impl Session {
    async fn run(&mut self, script: &str, input: &str) -> Option<(bool, Vec<u8>)> {
        // Neither the input nor the output can hold a word that is made up afterwards.
        let end = random_hex();
        let order = format!(
            "sh -c {} <<'{end}'\n{input}{end}\n[ $? = 0 ] && echo +{end} || echo ={end}\n",
            shlex::try_quote(script).ok()?
        );
        self.input.write_all(order.as_bytes()).await.ok()?;
        self.input.flush().await.ok()?;
        let (end, mut printed) = (end + "\n", Vec::new());
        while !printed.ends_with(end.as_bytes()) {
            printed.extend(self.output.next().await.filter(|_| printed.len() < LARGEST_OUTPUT_BYTES)?.ok()?);
        }
        printed.truncate(printed.len() - end.len());
        Some((printed.pop()? == b'+', printed))
    }
}
