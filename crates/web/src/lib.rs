//! Pages, requests, addresses and security headers, as the challenges and `scan` both read them. Nothing here has I/O, a
//! clock or randomness.

pub mod headers;
pub mod outline;
pub mod policy;
pub mod reply;
pub mod request;
pub mod tags;
pub mod words;
