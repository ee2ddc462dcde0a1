//! Puts a journey's files where its browser can read them.

use std::error::Error;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use fantoccini::Client;
use fantoccini::wd::WebDriverCompatibleCommand;
use serde_json::json;
use sitemend_core::journey::Upload;
use tempfile::TempDir;
use url::Url;

use crate::BrowserError;

pub(crate) enum Staging {
    Here(PathBuf),
    /// Through Selenium's upload command, which chromedriver and Grid both have.
    Remote(Client),
}

impl Staging {
    /// The file's path on the browser's machine, and the folder that holds it if that is ours to remove.
    pub async fn stage(&self, file: &Upload) -> Result<(PathBuf, Option<TempDir>), BrowserError> {
        let name = Path::new(&file.name).file_name().map_or("file".into(), |name| name.to_string_lossy());
        let staged = match self {
            Self::Here(scratch) => write(scratch, &name, &file.bytes),
            Self::Remote(client) => send(client, &name, &file.bytes).await.map(|path| (path, None)),
        };
        staged.map_err(|cause| BrowserError::new(format!("cannot stage an upload: {cause}")))
    }
}

type Staged<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn write(scratch: &Path, name: &str, bytes: &[u8]) -> Staged<(PathBuf, Option<TempDir>)> {
    let folder = tempfile::tempdir_in(scratch)?;
    let path = std::path::absolute(folder.path().join(name))?;
    std::fs::write(&path, bytes)?;
    Ok((path, Some(folder)))
}

async fn send(client: &Client, name: &str, bytes: &[u8]) -> Staged<PathBuf> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default())?;
    archive.write_all(bytes)?;
    let file = base64::engine::general_purpose::STANDARD.encode(archive.finish()?.into_inner());
    let path = client.issue_cmd(SendFile(json!({ "file": file }).to_string())).await?;
    Ok(path.as_str().ok_or("the driver gave no path")?.into())
}

#[derive(Debug)]
struct SendFile(String);

impl WebDriverCompatibleCommand for SendFile {
    fn endpoint(&self, driver: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        driver.join(&format!("session/{}/file", session.unwrap_or_default()))
    }

    fn method_and_body(&self, _: &Url) -> (http::Method, Option<String>) {
        (http::Method::POST, Some(self.0.clone()))
    }
}
