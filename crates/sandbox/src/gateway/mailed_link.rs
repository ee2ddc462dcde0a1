//! Leads a browser to the link that the site has just mailed, as for a sign-up or a lost password.

use std::time::Duration;

use sitemend_core::pattern;
use sitemend_core::traffic::{Exchange, Message};

use crate::mail::{Mailbox, messages};

/// A site may send its mail after it has replied.
const TRIES: usize = 15;
const PAUSE: Duration = Duration::from_millis(100);

/// A redirect to the link's path, whichever host the mail names.
pub(super) async fn reply(mailbox: &Mailbox, asked: &Exchange) -> (u16, Message) {
    let to = asked.fields.iter().find(|(name, _)| name == "to").map_or(String::new(), |(_, to)| to.to_lowercase());
    for _ in 0..TRIES {
        let mails: Vec<_> = messages(&mailbox().await).filter_map(|mail| crate::state::mail(mail.as_bytes())).collect();
        let mut theirs = mails.iter().rev().filter(|mail| mail["to"].to_lowercase().contains(&to));
        if let Some(path) = theirs.find_map(|mail| link_in(&mail["body"])) {
            return (302, Message { headers: vec![("location".to_owned(), path)], ..Message::default() });
        }
        tokio::time::sleep(PAUSE).await;
    }
    let headers = vec![("content-type".to_owned(), "text/plain".to_owned())];
    (404, Message { headers, body: b"sitemend: the site has sent no such mail with a link".into(), truncated: false })
}

/// The one with the token is the longest.
fn link_in(body: &str) -> Option<String> {
    let links = pattern!(r"https?://[^/\s]+/+([!#-;=?-\[\]-~]*[A-Za-z0-9_/=-])").captures_iter(body);
    links.map(|link| format!("/{}", &link[1])).max_by_key(String::len)
}
