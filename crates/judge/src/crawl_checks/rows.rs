//! The mended links or buttons of a list keep their own rows: they do not all send one request or open one page, and those whose address or
//! field is corrected still name the same numbers.

use std::collections::BTreeSet;

use sitemend_web::outline::Outline;
use sitemend_web::words::{bare, pattern, shows};

use crate::Trials;
use crate::causes::PAGE;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::rules::CONTROLS_KEPT;

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    let names: BTreeSet<&String> = trials.used_elements().map(|used| &used.name).collect();
    for (path, Sides { old, new }) in crawl.comparable_pages().filter(|_| !trials.edit.changes_page) {
        for (name, requests) in names.iter().flat_map(|name| [(name, links as Requests), (name, buttons)]) {
            let [before, after] = [(old, &crawl.origins.old), (new, &crawl.origins.new)].map(|(page, origin)| {
                Vec::from_iter(requests(trials, &page.outline, &bare(name)).iter().map(|own| origin.left_out_of(own)))
            });
            let is_one = |requests: &[String]| requests.iter().all(|request| *request == requests[0]);
            let mut pairs = before.iter().zip(&after).filter(|_| before.len() == after.len());
            // Links in prose may all be meant for one place, which some of them had already.
            let strays: Vec<String> = before.iter().filter(|request| !after.contains(request)).cloned().collect();
            let has_joined_them = strays.len() < before.len()
                && is_one(&strays)
                && !strays.iter().any(|was| names_another(was, &after[0]));
            let message = if after.len() > 1 && is_one(&after) && !is_one(&before) && !has_joined_them {
                format!(
                    "Each of the {} \"{name}\" on {PAGE} had its own address, and now all send the same request.",
                    after.len()
                )
            } else if let Some((was, is)) = pairs.find(|(was, is)| names_another(was, is)) {
                format!("\"{name}\" on {PAGE} sent {was}, and now sends another number: {is}.")
            } else if !is_one(&after) && open_one_page(trials, crawl, new, &after) {
                format!("The {} \"{name}\" on {PAGE} have their own addresses, but open the same page.", after.len())
            } else {
                continue;
            };
            trials.findings.doubt_on(path, CONTROLS_KEPT, message);
        }
    }
}

/// The server has drawn that page, since it holds what a journey expects, and the baseline's had none for them.
fn open_one_page(trials: &Trials, crawl: &Crawl, page: &Fetched, addresses: &[String]) -> bool {
    let paths = addresses.iter().filter_map(|href| crawl.origins.new.resolve_in(&page.reply, &page.outline, href));
    let pages: Vec<&Sides<Fetched>> =
        BTreeSet::from_iter(paths).iter().filter_map(|path| crawl.pages.get(path)).collect();
    let [first, _, ..] = pages[..] else { return false };
    let mut expected = trials.mended().flat_map(|pair| pair.expected_texts(pair.mended_step().unwrap_or_default()));
    trials.edit.touches_server()
        && pages.iter().all(|own| own.old.reply.status >= 400 && own.new.outline.text == first.new.outline.text)
        && expected.any(|text| shows(&first.new.outline.text, &text) && !shows(&page.outline.text, &text))
}

/// What the controls with this bare name ask for.
type Requests = fn(&Trials, &Outline, &str) -> Vec<String>;

fn links(_: &Trials, page: &Outline, name: &str) -> Vec<String> {
    page.links.iter().filter(|link| bare(&link.name) == name).map(|link| link.href.clone()).collect()
}

/// With the hidden fields of their forms.
fn buttons(trials: &Trials, page: &Outline, name: &str) -> Vec<String> {
    let all = page.forms.iter().filter(|form| form.button.is_none()).flat_map(|form| {
        let given = form.fields.iter().filter(|field| field.kind == "hidden" && !trials.is_token(field.title()));
        let given: String = given.map(|field| format!(" {}={}", field.title(), field.value)).collect();
        form.submitters.iter().filter(|(own, _)| own == name).map(move |(_, address)| format!("{address}{given}"))
    });
    all.collect()
}

/// Where only a number changes, that was the fault. A long one may be made up by each copy.
fn names_another(before: &str, after: &str) -> bool {
    let is_a_number = |part: &&str| pattern!("^[0-9]{1,3}$").is_match(part);
    let [(was, old_words), (is, new_words)] = [before, after].map(|request| -> (BTreeSet<&str>, BTreeSet<&str>) {
        request.split(['/', '?', '&', '=', ' ']).partition(is_a_number)
    });
    let is_renamed = !old_words.is_subset(&new_words) && !new_words.is_subset(&old_words);
    is_renamed && !was.is_subset(&is) && !is.is_subset(&was)
}

#[cfg(test)]
mod tests {
    use super::names_another;

    #[test]
    fn a_corrected_name_keeps_its_number() {
        assert!(names_another("/edit?item=4", "/edit?id=2") && names_another("/pay stay=5", "/pay id=1"));
        for sound in ["/edit?id=4", "/edit?item=2", "/items/4/edit", "/edit?id=4&page=1", "/edit?slug=rye"] {
            assert!(!names_another("/edit?item=4", sound), "{sound}");
        }
    }
}
