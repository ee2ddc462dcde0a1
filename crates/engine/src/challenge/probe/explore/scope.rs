//! Which pages, and which of their buttons, a patch may have changed.

use std::collections::BTreeSet;

use sitemend_core::outcome::without_made_up_parts;
use sitemend_judge::crawl::{Fetched, Sides};
use sitemend_web::outline::Form;
use sitemend_web::words::{bare, pattern, shape};

use super::super::crawl::Crawler;
use crate::challenge::Case;

const MOST_PAGES: usize = 8;

#[derive(Default)]
pub(super) struct Scope {
    /// One of each shape.
    pub pages: Vec<String>,
    /// On some page, the scripts differ or the markup that they read does. Any button may then act otherwise.
    has_other_scripts: bool,
    /// The bare names of the buttons whose forms differ.
    of_changed_forms: BTreeSet<String>,
    /// The same for those that a journey needs the patch for. The baseline is no reference for these.
    mended: BTreeSet<String>,
}

impl Scope {
    pub fn of(case: &Case, crawl: &Crawler) -> Self {
        let (mut scope, mut shapes) = (Self::default(), BTreeSet::new());
        for pair in case.mended() {
            let used = pair.after[pair.mended_from.unwrap_or(0)..].iter().filter_map(|record| record.element.as_ref());
            scope.mended.extend(used.map(|element| bare(&element.name)));
        }
        for (path, page) in crawl.common_pages() {
            let forms: Vec<&Form> = changed_forms(case, page).collect();
            // A script may have to unlock a form's button, or to show the form that has a new one.
            let has_other_scripts = runs_otherwise(case, crawl, page)
                || (has_scripts(&page.new)
                    && (forms.iter().any(|form| !form.can_submit() && scope.mended.is_empty())
                        || new_submitters(page).any(|name| !scope.mended.contains(name))));
            let changed = forms.iter().flat_map(|form| &form.submitters).map(|(name, _)| name.clone());
            let changed: Vec<String> = changed.filter(|name| !scope.mended.contains(name)).collect();
            let is_new = has_other_scripts || changed.iter().any(|name| !scope.of_changed_forms.contains(name));
            if is_new && scope.pages.len() < MOST_PAGES && shapes.insert(shape(&page.old.reply.path)) {
                scope.pages.push(path.clone());
                scope.has_other_scripts |= has_other_scripts;
                scope.of_changed_forms.extend(changed);
            }
        }
        scope
    }

    pub fn holds(&self, button: &str) -> bool {
        let name = bare(button);
        !self.mended.contains(&name) && (self.has_other_scripts || self.of_changed_forms.contains(&name))
    }
}

fn runs_otherwise(case: &Case, crawl: &Crawler, Sides { old, new }: &Sides<Fetched>) -> bool {
    let is_changed_script = |target: &String| {
        crawl.pages.get(target).is_some_and(|own| own.new.reply.is("javascript") && own.old.digest != own.new.digest)
    };
    // A module may import the changed one, which no page then names.
    let imports = || new.reply.body.contains("module") && case.edit.changes_a_page_script();
    let read_by_scripts = |side: &Fetched| -> Vec<String> {
        let parts = pattern!(r#"(?is)<script\b.*?</script>|\s(?:on[a-z]+|data-[\w-]+|hx-[\w-]+)=("[^"]*"|'[^']*')"#);
        // A query on a script's address only gets past caches, and its content has been compared.
        let without_query = |part| pattern!(r#"(src=["'][^"'?]*\.m?js)\?[^"']*"#).replace(part, "$1");
        parts.find_iter(&side.reply.body).map(|part| without_made_up_parts(&without_query(part.as_str()))).collect()
    };
    has_scripts(new)
        && (new.targets.iter().any(is_changed_script) || imports() || read_by_scripts(old) != read_by_scripts(new))
}

fn has_scripts(page: &Fetched) -> bool {
    pattern!(r"(?i-u)<script|\son[a-z]+=").is_match(&page.reply.body)
}

/// The bare names of the baseline's buttons and links that only the candidate submits a form with.
fn new_submitters(Sides { old, new }: &Sides<Fetched>) -> impl Iterator<Item = &String> {
    let [before, after] = [old, new].map(|side| side.outline.forms.iter().flat_map(|form| &form.submitters));
    let was_there =
        |name| old.outline.buttons.contains(name) || old.outline.links.iter().any(|link| bare(&link.name) == *name);
    let before: BTreeSet<&String> = before.map(|(name, _)| name).collect();
    after.map(|(name, _)| name).filter(move |name| was_there(name) && !before.contains(name))
}

/// The baseline's forms that would send something else, or elsewhere, on the candidate.
fn changed_forms<'a>(case: &Case, Sides { old, new }: &'a Sides<Fetched>) -> impl Iterator<Item = &'a Form> {
    let sent = |form: &Form| {
        let fields = form.fields.iter().filter(|field| !case.is_token(field.title())).map(|field| {
            let states = ["name", "checked", "disabled", "multiple"].map(|key| field.attribute(key));
            format!("{} {states:?} {} {:?} {:?}", field.kind, field.value, field.options, field.chosen)
        });
        let own = format!("{} {} {:?}", form.attribute("action"), form.is_posted(), form.button);
        without_made_up_parts(&fields.chain([own]).collect::<String>())
    };
    let now: BTreeSet<String> = new.outline.forms.iter().map(sent).collect();
    let changed: Vec<&Form> = old.outline.forms.iter().filter(|form| !now.contains(&sent(form))).collect();
    changed.into_iter()
}
