//! Finding a browser and its driver on this machine.

use std::path::{Path, PathBuf};

use crate::BrowserError;

const HEADLESS_SHELLS: [&str; 2] = ["chromium-headless-shell", "chrome-headless-shell"];
const WINDOWED: [&str; 9] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "firefox",
    "firefox-esr",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
];
const INSTALL: &str = "`sitemend doctor --fetch-browser` fetches a browser and its driver from Chrome for Testing";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installed {
    pub browser: PathBuf,
    pub driver: PathBuf,
}

/// `binary` is a path, or a name on `PATH`. Without one, the first browser that has a driver wins.
pub fn find(binary: Option<&Path>, headed: bool) -> Result<Installed, BrowserError> {
    if let Some(binary) = binary {
        let browser = which::which(binary).map_err(|_| {
            BrowserError::new(format!("the browser {} is missing or not executable", binary.display()))
                .with_help("give --browser the path of Chromium, Chrome or Firefox, or leave it out")
        })?;
        if headed && is_headless_shell(&browser) {
            return Err(BrowserError::new(format!("{} cannot show a window", browser.display()))
                .with_help("with --headed, name a full browser or leave --browser out"));
        }
        return with_driver(browser);
    }
    if let Some(fetched) = crate::fetch::fetched().filter(|_| !headed) {
        return Ok(fetched);
    }
    let names = HEADLESS_SHELLS.iter().filter(|_| !headed).chain(&WINDOWED);
    let mut found = names.filter_map(|name| which::which(name).ok()).filter(|path| !is_snap(path)).map(with_driver);
    match found.next() {
        Some(Err(no_driver)) => found.find(Result::is_ok).unwrap_or(Err(no_driver)),
        Some(installed) => installed,
        None => Err(BrowserError::new("no browser was found on PATH")
            .with_help(format!("name one with --browser; or {INSTALL}"))),
    }
}

/// A driver beside the browser is the likeliest to be of its version.
fn with_driver(browser: PathBuf) -> Result<Installed, BrowserError> {
    let (name, help) = if is_firefox(&browser) {
        ("geckodriver", "install geckodriver on PATH or beside Firefox")
    } else {
        ("chromedriver", INSTALL)
    };
    match which::which(browser.with_file_name(name)).or_else(|_| which::which(name)) {
        Ok(driver) => Ok(Installed { browser, driver }),
        Err(_) => {
            Err(BrowserError::new(format!("{name} was not found, and {} needs it", browser.display())).with_help(help))
        }
    }
}

/// Ubuntu's browsers are launchers of snaps, which see neither our temporary files nor another driver.
fn is_snap(program: &Path) -> bool {
    let is_small = program.metadata().is_ok_and(|file| file.len() < 16 << 10);
    program.starts_with("/snap")
        || is_small && std::fs::read_to_string(program).is_ok_and(|text| text.contains("/snap/bin/"))
}

pub(crate) fn is_firefox(browser: &Path) -> bool {
    is_named(browser, "firefox")
}

pub(crate) fn is_headless_shell(browser: &Path) -> bool {
    is_named(browser, "headless")
}

fn is_named(browser: &Path, word: &str) -> bool {
    browser.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(word))
}
