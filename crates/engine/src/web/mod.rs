//! Pages, requests and HTTP sessions, as the challenges and `scan` both need them.

pub(crate) mod outline;
pub(crate) mod request;
pub(crate) mod session;
pub(crate) mod words;
