//! Applies a patch that is written in UTF-8 to a file that is not, and keeps the file in one encoding.

use std::borrow::Cow;

use super::Mismatch;
use crate::encoding::{self, Encoding};

/// A file as a patch sees it.
pub struct Recoded<'a> {
    path: &'a str,
    /// What the patch is applied to.
    pub bytes: Cow<'a, [u8]>,
    /// What `bytes` were decoded from, if they were.
    from: Option<&'static Encoding>,
    /// The patch writes more than ASCII, and a declaration decides how.
    follows_declaration: bool,
}

impl<'a> Recoded<'a> {
    /// `found` and `written` are the two sides of the patch. Those that are not UTF-8 are taken for the file's own bytes.
    pub fn new(path: &'a str, file: &'a [u8], found: &[u8], written: &[u8]) -> Result<Self, Mismatch> {
        let is_text = str::from_utf8(found).is_ok() && str::from_utf8(written).is_ok();
        let follows_declaration = is_text && !written.is_ascii();
        let as_it_is = |follows_declaration| Self { path, bytes: file.into(), from: None, follows_declaration };
        let Some(from) = encoding::legacy(path, file).filter(|_| is_text) else {
            // Template engines read UTF-8, whatever the page that they make declares.
            let is_template = [b"{{", b"{%", b"<%"].iter().any(|mark| memchr::memmem::find(file, *mark).is_some());
            return Ok(as_it_is(follows_declaration && file.is_ascii() && !is_template));
        };
        // An accent in the text to find bears the guess out, if it matches.
        if encoding::declared(path, file).is_none() && found.is_ascii() && !written.is_ascii() {
            let why = "adds characters outside ASCII, but the file is not UTF-8 and does not declare its encoding.";
            return Err(Mismatch::Encoding(format!("{why} Write them as escapes, such as `&#233;`.")));
        }
        let text = from.decode_without_bom_handling(file).0;
        if *from.encode(&text).0 == *file {
            Ok(Self { path, bytes: text.into_owned().into_bytes().into(), from: Some(from), follows_declaration })
        } else if found.is_ascii() && written.is_ascii() {
            Ok(as_it_is(false))
        } else {
            let name = from.name();
            Err(Mismatch::Encoding(format!("has characters outside ASCII, but the file is not plain {name}.")))
        }
    }

    /// The patched `bytes` as they are to be stored.
    pub fn encode(&self, patched: Vec<u8>) -> Result<Vec<u8>, Mismatch> {
        let declared = self.follows_declaration.then(|| encoding::declared(self.path, &patched)).flatten();
        let (Some(to), Ok(text)) = (declared.or(self.from), str::from_utf8(&patched)) else { return Ok(patched) };
        let is_lacking = |c: &char| !c.is_ascii() && to.encode(c.encode_utf8(&mut [0; 4])).2;
        match text.chars().find(is_lacking) {
            None => Ok(to.encode(text).0.into_owned()),
            Some(lacking) => Err(Mismatch::Encoding(format!(
                "adds `{lacking}`, which the file's encoding, {}, does not have. Write it as an escape, such as `&#{};`.",
                to.name(),
                u32::from(lacking)
            ))),
        }
    }
}

/// Whether a diff with these lines would be recoded, and so could not stand for the very bytes of `after`.
pub fn would_recode(path: &str, before: &[u8], after: &[u8], lines: &str) -> bool {
    let declares_another = || encoding::declared(path, after).is_some_and(|own| own != encoding_rs::UTF_8);
    !lines.is_ascii() && (encoding::legacy(path, before).is_some() || before.is_ascii() && declares_another())
}
