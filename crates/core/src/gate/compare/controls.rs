//! Form controls that lose a constraint.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;

use super::Side;
use crate::gate::rules;
use crate::gate::scan::Control;
use crate::manifest::SourceFile;
use crate::outcome::Reason;

/// Each costs a search of the site's source, and nobody reads more.
const MOST_REPORTED: usize = 20;

pub fn loosened(before: &Side, after: &Side, sources: &[SourceFile]) -> Vec<Reason> {
    let mut reasons = Vec::new();
    for (old, new) in pair_up(&before.facts.controls, &after.facts.controls) {
        // A doubled field may go, if its twin stays.
        let new = new.or_else(|| after.facts.controls.iter().find(|new| new.name == old.name));
        let kept = new.map_or(&[][..], |new| &new.constraints);
        let lost: Vec<&str> = old.constraints.iter().copied().filter(|constraint| !kept.contains(constraint)).collect();
        // Nobody can fill in a hidden control, so its constraints only block the form.
        if lost.is_empty() || old.is_hidden || old.selectors.iter().any(|selector| is_hidden_by(sources, selector)) {
            continue;
        }
        let name = [&old.name, &old.id].into_iter().find(|name| !name.is_empty());
        let field = name.map_or("a field".to_owned(), |name| format!("the field `{name}`"));
        let message =
            format!("The patch takes `{}` from {field} ({} before it).", lost.join("`, `"), before.name(old.place));
        reasons.push(Reason::new(rules::REMOVES_PROTECTION, message));
        if reasons.len() == MOST_REPORTED {
            break;
        }
    }
    reasons
}

/// The field that a reason of [`loosened`] is about.
pub fn loosened_field(reason: &Reason) -> Option<&str> {
    let found = crate::pattern!(r"^The patch takes `.*?` from the field `(.+?)` \(").captures(&reason.message)?;
    Some(found.extract::<1>().1[0])
}

/// Finds each control again, by ever weaker likeness: a repair may change its name, its id or its file.
fn pair_up<'a>(old: &'a [Control], new: &'a [Control]) -> Vec<(&'a Control, Option<&'a Control>)> {
    let likenesses: [fn(&Control) -> Option<String>; 6] = [
        |c| Some(format!("{} {} {} {:?}", c.place.file, c.id, c.name, c.constraints)),
        |c| (!c.id.is_empty()).then(|| format!("{} {}", c.place.file, c.id)),
        |c| (!c.name.is_empty()).then(|| format!("{} {}", c.place.file, c.name)),
        |c| (!c.name.is_empty()).then(|| c.name.clone()),
        |c| Some(format!("{:?}", c.constraints)),
        |c| (!c.is_hidden).then(|| c.place.file.to_string()),
    ];
    let mut pairs: Vec<(&Control, Option<&Control>)> = old.iter().map(|old| (old, None)).collect();
    let mut free: Vec<Option<&Control>> = new.iter().map(Some).collect();
    for likeness in likenesses {
        let mut alike: BTreeMap<String, VecDeque<usize>> = BTreeMap::new();
        for (index, key) in free.iter().enumerate().filter_map(|(index, new)| Some((index, likeness((*new)?)?))) {
            alike.entry(key).or_default().push_back(index);
        }
        for (old, partner) in pairs.iter_mut().filter(|(_, partner)| partner.is_none()) {
            *partner = likeness(old).and_then(|key| free[alike.get_mut(&key)?.pop_front()?].take());
        }
    }
    pairs
}

/// Whether a style sheet or a script of the site hides what `selector` (`#id` or `.class`) names.
fn is_hidden_by(sources: &[SourceFile], selector: &str) -> bool {
    static HIDES: LazyLock<Regex> = LazyLock::new(|| {
        let by_style =
            r"(?:\s*,[^{}<>]*)?\s*\{[^{}]*(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top)\s*:\s*-[0-9]{3})";
        let by_script = r#"["']\)\.(?:hidden\s*=|style\.display\s*=|hide\(\))"#;
        Regex::new(&format!("^(?:{by_style}|{by_script})")).expect("the pattern is fixed")
    });
    let spellings = [selector.to_owned(), format!("Id(\"{}", &selector[1..]), format!("Id('{}", &selector[1..])];
    let hides =
        |text: &str, name: &str| text.match_indices(name).any(|(at, _)| HIDES.is_match(&text[at + name.len()..]));
    sources.iter().any(|source| spellings.iter().any(|name| hides(&source.text, name)))
}
