//! The ways in which a request can come from somebody who has no right to make it.

use super::request::Request;
use super::visitor::Visitor;
use crate::challenge::words::is_token_name;

/// Only ever named in a header.
const ELSEWHERE: &str = "https://elsewhere.invalid";

/// A change to who is asking, made after the request has been given its side's tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tampering {
    None,
    NoToken,
    EmptyToken,
    ForgedToken,
    HalfToken,
    /// One that was issued to another visitor of another copy.
    StaleToken,
    /// One that was issued to another visitor of this copy.
    OthersToken,
    FromElsewhere,
    /// JSON as another site's form can send it, with no preflight.
    AsPlainText,
    ByGet,
    NoCookies,
    LoggedOut,
}

impl Tampering {
    pub fn apply(self, request: &mut Request, visitor: &mut Visitor, recorded: &Request) {
        match self {
            Self::None | Self::LoggedOut | Self::OthersToken => {}
            Self::NoToken => {
                request.fields.retain(|(name, _)| !is_token_name(name));
                request.headers.retain(|(name, _)| !is_token_name(name));
            }
            Self::EmptyToken => request.tokens_mut().for_each(|(_, token)| token.clear()),
            Self::ForgedToken => request.tokens_mut().for_each(|(_, token)| *token = token.chars().rev().collect()),
            Self::HalfToken => {
                request.tokens_mut().for_each(|(_, token)| token.truncate(token.floor_char_boundary(token.len() / 2)))
            }
            Self::FromElsewhere => {
                request.headers.retain(|(name, _)| name != "sec-fetch-site");
                let claims = [("origin", ELSEWHERE), ("referer", ELSEWHERE), ("sec-fetch-site", "cross-site")];
                request.headers.extend(claims.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            Self::AsPlainText => {
                *request = request.with_content_type(request.encoding.clone(), "text/plain");
                request.headers.retain(|(name, _)| !name.starts_with("x-") && name != "authorization");
            }
            Self::ByGet => *request = request.as_query(),
            Self::StaleToken => {
                request.tokens_mut().zip(recorded.tokens()).for_each(|((_, token), stale)| token.clone_from(stale))
            }
            Self::NoCookies => {
                visitor.cookies.clear();
                request.headers.retain(|(name, _)| name != "authorization");
            }
        }
    }
}
