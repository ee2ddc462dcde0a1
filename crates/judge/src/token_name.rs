//! Finds a site's token whatever it is called: most of the site's submissions carry it, and nobody typed it.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_web::request::changes_state;
use sitemend_web::words::{is_token_name, pattern, route};

use crate::journey_pair::{JourneyPair, exchanges};

/// `None` for a site that has none, or calls it as most do. An item's id goes only with that item's actions.
pub fn of(pairs: &[JourneyPair]) -> Option<String> {
    let (mut routes, mut routes_by_name) = (BTreeSet::new(), BTreeMap::<&String, BTreeSet<String>>::new());
    for pair in pairs {
        let typed = pair.entries(pair.after);
        for sent in exchanges(pair.after).filter(|sent| changes_state(sent)) {
            let headers = sent.request.headers.iter().filter(|(name, _)| name.starts_with("x-"));
            for (name, value) in sent.fields.iter().chain(headers) {
                let is_random = pattern!(r"^[A-Za-z0-9_.:+/=-]{16,}$").is_match(value)
                    && value.contains(|c: char| c.is_ascii_digit())
                    && !value.starts_with('/');
                if is_random && !typed.iter().any(|entry| entry.is_field(name, value)) {
                    routes_by_name.entry(name).or_default().insert(route(&sent.path));
                }
            }
            routes.insert(route(&sent.path));
        }
    }
    let (name, own) = routes_by_name.into_iter().max_by_key(|(name, own)| (is_token_name(name), own.len()))?;
    (own.len() > 1 && own.len() * 2 > routes.len() && !is_token_name(name)).then(|| name.clone())
}
