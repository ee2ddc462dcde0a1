//! Why a command could not do its work. A run that began always ends in an outcome instead.

use std::path::Path;

use sitemend_core::event::FORMAT;
use sitemend_core::input::InputError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    /// `apply` or `undo` would not be safe; nothing was changed.
    #[error("{message}")]
    Refused { message: String, help: Option<String> },
    /// `apply` wrote the patch, found it wanting, and took it back.
    #[error("{0}; the site is as it was")]
    RolledBack(String),
    /// A stored run no longer matches its hashes.
    #[error("{0}")]
    Altered(String),
    #[error("{doing}: {cause}")]
    Storage { doing: String, cause: std::io::Error },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), help: Some(help.into()) }
    }

    pub(crate) fn newer_format(path: &Path, format: u64) -> Self {
        let message = format!("{} has format {format}, and this sitemend reads {FORMAT}", path.display());
        Self::refused(message, "upgrade sitemend")
    }
}

/// For `map_err`: names the file that an I/O error is about.
pub(crate) fn storage(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Error + use<> {
    let doing = format!("cannot {verb} {}", path.display());
    move |cause| Error::Storage { doing, cause }
}
