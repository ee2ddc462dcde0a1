//! Whose fault a failure is: the user's, the machine's or the site's.

use std::fmt::Display;

use sitemend_core::input::InputError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum SandboxError {
    /// The user's settings or files.
    #[error(transparent)]
    Input(#[from] InputError),
    /// Docker or the host failed: never the site's fault.
    #[error("{message}")]
    Engine { message: String, help: Option<String> },
    /// An install, build or setup command or the site's own failed, or the site never answered.
    #[error("{reason}")]
    DidNotStart { reason: String, log: String },
}

pub(crate) type Result<T, E = SandboxError> = std::result::Result<T, E>;

impl SandboxError {
    pub(crate) fn engine(message: impl Into<String>) -> Self {
        Self::Engine { message: message.into(), help: None }
    }

    pub(crate) fn engine_with_help(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Engine { message: message.into(), help: Some(help.into()) }
    }

    pub(crate) fn input(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input(InputError::new(message).help(help))
    }

    pub(crate) fn closed() -> Self {
        Self::engine("the sandbox has been closed")
    }
}

pub(crate) trait OrEngine<T> {
    /// Blames the machine: "could not {action}: {error}".
    fn or_engine(self, action: &str) -> Result<T>;
}

impl<T, E: Display> OrEngine<T> for Result<T, E> {
    fn or_engine(self, action: &str) -> Result<T> {
        self.map_err(|error| SandboxError::engine(format!("could not {action}: {error}")))
    }
}

/// Runs file work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.or_engine("finish work on files")?
}
