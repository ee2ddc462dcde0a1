//! A link's query is a field that no form shows, and anyone can send a link.

use std::collections::BTreeSet;

use sitemend_judge::rules::ESCAPING_KEPT;
use sitemend_judge::{ATTRIBUTE, MARKUP, Markup};
use sitemend_web::request::Request;
use sitemend_web::words::{path_of, query_pairs, shape};

use super::crawl::Crawler;
use crate::challenge::Case;
use crate::challenge::observe::reply::markup;

const MOST_PARAMETERS: usize = 30;

pub(super) async fn examine(case: &Case<'_>, crawl: &Crawler) {
    if !case.edit.touches_server() && !case.edit.changes_placeholders() {
        return;
    }
    let pages = crawl.pages.iter().filter(|(_, page)| page.new.reply.first_status == 200 && page.new.reply.is_html());
    let mut seen = BTreeSet::new();
    let parameters = pages.flat_map(|(path, _)| query_pairs(path).map(move |(name, _)| (path, name.into_owned())));
    let parameters: Vec<_> = parameters.filter(|(path, name)| seen.insert((shape(path), name.clone()))).collect();
    for (path, name) in parameters.into_iter().take(MOST_PARAMETERS) {
        let mut fields: Vec<(String, String)> = query_pairs(path).into_owned().collect();
        let own = fields.iter_mut().filter(|(own, _)| *own == name);
        own.for_each(|(_, value)| value.push_str(&format!(" {ATTRIBUTE}{MARKUP}")));
        let page = crawl.fetch(&Request { fields, ..Request::get(path_of(path)) }.encode().0).await;
        case.findings.applies(&[ESCAPING_KEPT]);
        // A page that the baseline never showed may have had the flaw all along.
        let is_the_patchs = page.old.reply.status < 400 || case.edit.changes_placeholders();
        if markup(&page.new.reply) == Markup::Raw && markup(&page.old.reply) != Markup::Raw && is_the_patchs {
            let message = format!("{} now sends markup in `{name}` of its query back unescaped.", shape(path));
            case.findings.doubt(ESCAPING_KEPT, message);
        }
    }
}
