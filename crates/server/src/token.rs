//! The one secret that opens the cockpit and the API.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;

use sitemend_core::input::{InputError, without_bom};
use sitemend_engine::Home;

const TOKEN_FILE: &str = "token";
const SHORTEST_STRONG_TOKEN: usize = 16;

pub struct Token(String);

impl Token {
    /// `given` is `SITEMEND_TOKEN`. Without it the home's file holds the token, and is made on first use.
    pub fn find(given: Option<String>, home: &Home) -> Result<Self, InputError> {
        if let Some(given) = given {
            return Self::parse(&given, "SITEMEND_TOKEN");
        }
        let path = home.folder().join(TOKEN_FILE);
        let text = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                let mut bytes = [0; 24];
                getrandom::fill(&mut bytes).expect("the system has a source of randomness");
                let fresh = hex::encode(bytes);
                let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
                file.and_then(|mut file| writeln!(file, "{fresh}")).map(|()| fresh)
            }
            read => read,
        };
        let text = text.map_err(|cause| InputError::new(format!("cannot use {}: {cause}", path.display())))?;
        Self::parse(&text, &path.to_string_lossy())
    }

    fn parse(text: &str, source: &str) -> Result<Self, InputError> {
        let token = without_bom(text).trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let error = InputError::new(format!("{source} must hold one word of ASCII letters, digits and signs"));
            return Err(error.help("remove it, and sitemend makes a token"));
        }
        Ok(Self(token.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_weak(&self) -> bool {
        self.0.len() < SHORTEST_STRONG_TOKEN
    }
}
