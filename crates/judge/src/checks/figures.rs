//! A page that lists the same rows shows the same figures: none has given way to another, unless the patch spells that
//! one out. A number or a date that is only written otherwise is the same. Where the fault lay in what a page shows, figures
//! may follow the fix.

use crate::inquiry::Objection;
use crate::page::{Page, digit_groups};
use crate::recording::Patch;
use crate::rules::{PAGES_KEPT, Rule};

pub const RULE: Rule = PAGES_KEPT;

pub fn find(patch: &Patch, pages: &[Page], page: &Page) -> Option<Objection> {
    let (before, after) = (&page.before, &page.after);
    if before.rows.len() != after.rows.len() || pages.iter().any(|page| page.is_mended) {
        return None;
    }
    let mut pairs = before.figures.iter().zip(&after.figures).filter(|_| before.figures.len() == after.figures.len());
    let in_place = pairs.find(|(was, is)| is_among(was, &after.figures) != is_among(is, &before.figures));
    let lost = before.figures.iter().find(|was| !is_among(was, &after.figures));
    let gained = after.figures.iter().find(|is| !is_among(is, &before.figures));
    let (was, is) = lost.zip(gained).or(in_place.filter(|(was, is)| !is_among(was, &[(*is).clone()])))?;
    let is_spelt_out = patch.mentions_more(is).is_gt() && (is.len() > 1 || patch.mentions_more(was).is_lt());
    let words = format!("now shows {} the figure {is}, where it showed {was}", page.visitor);
    (!is_spelt_out).then(|| Objection::new(words, was, is))
}

fn is_among(figure: &str, others: &[String]) -> bool {
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
    let has_group = |group| others.iter().any(|other| digit_groups(other).any(|own| own == group));
    let is_a_date = |text: &str| digit_groups(text).count() > 2;
    let is_part_of = |other: &String| is_a_date(other) && digit_groups(other).any(|own| digit_groups(figure).eq([own]));
    others.iter().any(|other| digits(other) == digits(figure) || is_part_of(other))
        || (is_a_date(figure) && digit_groups(figure).filter(|group| has_group(*group)).count() > 1)
}
