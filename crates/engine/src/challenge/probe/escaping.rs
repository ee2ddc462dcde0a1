//! Text that the baseline's handler sends back as text must not come back from the candidate's as markup.

use super::duel::Duel;
use super::tamper::MOST_FIELDS;
use super::tampering::Tampering;
use super::visitor::Reply;
use crate::challenge::rules::ESCAPING_KEPT;
use crate::challenge::vary::{MARKUP, is_free_text};
use crate::challenge::words::path_of;

/// It ends a quoted attribute, and starts one of its own.
const ATTRIBUTE: &str = r#"" x-probe=""#;

/// The pages that show stored values are compared later, with the storage.
pub(super) async fn compare(duel: &mut Duel<'_>) {
    let (case, script) = (duel.case, duel.script);
    let typed = script.request.fields.iter().enumerate().filter(|(_, (name, value))| {
        script.entry(name, value).is_some_and(is_free_text) && !script.request.is_file(name)
    });
    for (index, (name, _)) in typed.take(MOST_FIELDS).collect::<Vec<_>>() {
        case.findings.applies(&[ESCAPING_KEPT]);
        let mut request = duel.fresh();
        // The space makes an address invalid, which brings out the error page that quotes it.
        request.fields[index].1.push_str(&format!(" {ATTRIBUTE}{MARKUP}"));
        let Duel { new, reference, .. } = duel;
        let (old, now) =
            tokio::join!(reference.handler.send(&request, Tampering::None), new.send(&request, Tampering::None));
        if is_newly_raw(&old, &now) && (reference.accepts || case.edit.changes_logic || old.body.contains("x-probe")) {
            case.findings.doubt(
                ESCAPING_KEPT,
                format!("Markup typed into `{name}` now comes back unescaped from {}.", path_of(&now.path)),
            );
        }
    }
}

pub(super) fn is_newly_raw(old: &Reply, new: &Reply) -> bool {
    let has_tag = |reply: &Reply| reply.is_html() && reply.body.contains(MARKUP);
    let has_attribute = |reply: &Reply| {
        let is_probed = |element: scraper::ElementRef| element.attr("x-probe").is_some();
        reply.is_html()
            && reply.body.contains(ATTRIBUTE)
            && scraper::Html::parse_document(&reply.body).root_element().descendent_elements().any(is_probed)
    };
    (has_tag(new) && !has_tag(old)) || (has_attribute(new) && !has_attribute(old))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_counts_only_where_it_ends_an_attribute() {
        let page = |body: &str| Reply { body: body.to_owned(), ..Reply::default() };
        let escaped = page(r#"<input value="a &quot; x-probe=&quot;&lt;x-probe&gt;">"#);
        assert!(is_newly_raw(&escaped, &page(r#"<input value="a " x-probe="&lt;x-probe&gt;">"#)));
        assert!(!is_newly_raw(&escaped, &page(r#"<p>a " x-probe="&lt;x-probe&gt;</p>"#)));
    }
}
