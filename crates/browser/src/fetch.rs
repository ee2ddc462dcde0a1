//! Fetches a browser and its driver, of one version, from Chrome for Testing.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::BrowserError;
use crate::find::Installed;

pub const CHROME_FOR_TESTING: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const PROGRAMS: [&str; 2] = ["chrome-headless-shell", "chromedriver"];
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(1800);

fn folder() -> Option<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(cache.or_else(dirs::cache_dir)?.join("sitemend/chrome-for-testing"))
}

/// The pair that an earlier fetch left.
pub(crate) fn fetched() -> Option<Installed> {
    pair_in(&folder()?)
}

fn pair_in(folder: &Path) -> Option<Installed> {
    let [browser, driver] = PROGRAMS.map(|name| which::which(folder.join(name).join(name)).ok());
    Some(Installed { browser: browser?, driver: driver? })
}

/// `index` lists the downloads.
pub async fn fetch(index: &str) -> Result<(), BrowserError> {
    download(index).await.map_err(|cause| {
        BrowserError::new(format!("cannot fetch Chrome for Testing: {cause}"))
            .with_help("set SITEMEND_BROWSER_INDEX to a mirror's list, or name a browser of your own with --browser")
    })
}

async fn download(index: &str) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let platform = match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "linux64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "x86_64") => "mac-x64",
        ("macos", "aarch64") => "mac-arm64",
        (system, processor) => return Err(format!("it has no build for {system} on {processor}").into()),
    };
    let client =
        reqwest::Client::builder().timeout(DOWNLOAD_TIMEOUT).https_only(index.starts_with("https:")).build()?;
    let list: Value = client.get(index).send().await?.error_for_status()?.json().await?;
    let stable = &list["channels"]["Stable"];
    let folder = folder().ok_or("you have no cache folder")?;
    let parent = folder.parent().ok_or("you have no cache folder")?;
    std::fs::create_dir_all(parent)?;
    // Moved into place once it is whole, so a broken download spoils no earlier pair.
    let draft = tempfile::tempdir_in(parent)?;
    for name in PROGRAMS {
        let mut builds = stable["downloads"][name].as_array().into_iter().flatten();
        let url = builds.find(|build| build["platform"] == platform).and_then(|build| build["url"].as_str());
        let url = url.ok_or_else(|| format!("it lists no {name} for {platform}"))?;
        let bytes = client.get(url).send().await?.error_for_status()?.bytes().await?;
        zip::ZipArchive::new(Cursor::new(bytes))?.extract_unwrapped_root_dir(draft.path().join(name), |_| true)?;
    }
    pair_in(draft.path()).ok_or("its archives hold no browser and driver")?;
    std::fs::remove_dir_all(&folder).ok();
    Ok(std::fs::rename(draft.path(), &folder)?)
}
