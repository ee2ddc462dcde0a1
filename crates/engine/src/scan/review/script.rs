//! An error also goes away when the code is deleted, skipped or made to swallow it.

use std::collections::BTreeMap;

use sitemend_core::scan::Kind;
use sitemend_source::words::likeness;
use sitemend_web::request::changes_state;
use sitemend_web::words::pattern;

use super::{FIX_PROVEN, Mended, Review};

/// What it takes to run the same code later.
const WAITING: [&str; 12] = [
    "defer",
    "async",
    "document",
    "window",
    "addEventListener",
    "DOMContentLoaded",
    "load",
    "function",
    "type",
    "module",
    "ready",
    "nonce",
];

impl Review<'_> {
    pub(super) fn script(&mut self, one: &Mended) {
        if one.kind != Kind::ScriptError || one.sends_form() {
            return;
        }
        // If a journey on the same page now gets something done, the script has shown that it works.
        let page = one.after.steps.last().and_then(|record| record.page.as_ref()).map(|page| &page.url);
        let works = self.baseline.results.iter().zip(&self.tried.results).any(|(before, after)| {
            let sends = |record: &&sitemend_core::evidence::StepRecord| {
                record
                    .exchanges
                    .iter()
                    .any(|sent| changes_state(sent) && sent.destination == "empty" && !sent.has_failed())
            };
            before.status != after.status
                && after
                    .steps
                    .iter()
                    .filter(sends)
                    .any(|record| record.element.as_ref().map(|element| &element.page) == page)
        });
        let changes = self.tried.patch.changes().iter();
        let versions: Vec<_> = changes
            .map(|change| (change.path.as_str(), change.texts()))
            .map(|(path, (old, new))| (path, old, new))
            .collect();
        let doubt = "the error is gone, but the patch does more than mend a name or the order of scripts, and no journey \
                     shows that the script does its job.";
        self.rule(FIX_PROVEN, one, (!works && !only_mends_a_slip(&versions)).then(|| doubt.to_owned()));
    }
}

/// Each word that the scripts lose is replaced by one like it, and they gain no other but those that make them wait.
fn only_mends_a_slip(versions: &[(&str, String, String)]) -> bool {
    let mut balance: BTreeMap<&str, i32> = BTreeMap::new();
    for (path, before, after) in versions {
        words_of_code(path, before).for_each(|word| *balance.entry(word).or_default() -= 1);
        words_of_code(path, after).for_each(|word| *balance.entry(word).or_default() += 1);
    }
    let with_sign = |sign: i32| -> Vec<&str> {
        balance.iter().filter(|(_, count)| count.signum() == sign).map(|(word, _)| *word).collect()
    };
    let (lost, gained) = (with_sign(-1), with_sign(1));
    let is_explained = |word: &str, others: &[&str]| {
        WAITING.contains(&word) || others.iter().any(|other| likeness(word, other) >= 0.6)
    };
    lost.iter().all(|word| is_explained(word, &gained)) && gained.iter().all(|word| is_explained(word, &lost))
}

/// Comments and guards count as words, since they can switch code off.
fn words_of_code<'a>(path: &str, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_script = pattern!(r"\.([cm]?js|jsx|tsx?|vue|svelte)$").is_match(path);
    let embedded = pattern!(r#"(?is)<script\b.*?</script>|\son[a-z]+\s*=\s*(?:"[^"]*"|'[^']*')|<!--|\{#|\bhidden\b"#)
        .find_iter(text);
    let code: Vec<&str> = if is_script { vec![text] } else { embedded.map(|found| found.as_str()).collect() };
    code.into_iter()
        .flat_map(|code| pattern!(r"[\w$-]+|\?\.|&&|\|\||//|/\*|<!--|\{#").find_iter(code).map(|word| word.as_str()))
}

#[cfg(test)]
mod tests {
    fn is_slip(path: &str, before: &str, after: &str) -> bool {
        super::only_mends_a_slip(&[(path, before.to_owned(), after.to_owned())])
    }

    #[test]
    fn a_name_or_an_order_may_be_mended() {
        assert!(is_slip("a.js", "find('#mneu').hide()", "find('#menu').hide()"));
        assert!(is_slip("a.html", "<script src=a.js></script>", "<script src=a.js defer></script>"));
        assert!(is_slip("a.html", "<script>go()</script><p id=a>", "<p id=a><script>go()</script>"));
    }

    #[test]
    fn silencing_the_error_is_no_slip() {
        for after in [
            "",
            "try { find('#mneu').hide() } catch {}",
            "find('#mneu')?.hide()",
            "// find('#mneu').hide()",
            "find('body').hide()",
        ] {
            assert!(!is_slip("a.js", "find('#mneu').hide()", after), "{after}");
        }
        assert!(!is_slip("a.html", "<script src=a.js></script>", "<!-- <script src=a.js></script> -->"));
    }
}
