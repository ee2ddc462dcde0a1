//! Makes a request come from somebody who has no right to make it.

use sitemend_judge::Tampering;
use sitemend_web::request::Request;

use crate::session::HttpSession;

/// Only ever named in a header.
const ELSEWHERE: &str = "https://elsewhere.invalid";

/// `foreign` has the tokens that another visitor was given.
pub(super) fn apply(tampering: Tampering, request: &mut Request, visitor: &mut HttpSession, foreign: &Request) {
    match tampering {
        Tampering::NoToken => request.remove_tokens(),
        Tampering::EmptyToken => request.tokens_mut().for_each(|(_, token)| token.clear()),
        Tampering::ForgedToken => request.tokens_mut().for_each(|(_, token)| *token = token.chars().rev().collect()),
        Tampering::HalfToken => {
            request.tokens_mut().for_each(|(_, token)| token.truncate(token.floor_char_boundary(token.len() / 2)))
        }
        Tampering::FromElsewhere => {
            request.headers.retain(|(name, _)| name != "sec-fetch-site");
            let claims = [("origin", ELSEWHERE), ("referer", ELSEWHERE), ("sec-fetch-site", "cross-site")];
            request.headers.extend(claims.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        Tampering::AsPlainText => {
            *request = request.with_content_type(request.encoding.clone(), "text/plain");
            request.headers.retain(|(name, _)| !name.starts_with("x-") && name != "authorization");
        }
        Tampering::ByGet => *request = request.as_query(),
        Tampering::JustOpened => *request = Request::get(sitemend_web::words::path_of(&request.path)),
        Tampering::StaleToken | Tampering::OthersToken => {
            request.tokens_mut().zip(foreign.tokens()).for_each(|((_, token), theirs)| token.clone_from(theirs))
        }
        Tampering::NoCookies => {
            (visitor.cookies, visitor.authorization) = Default::default();
            request.headers.retain(|(name, _)| name != "authorization");
        }
    }
}
