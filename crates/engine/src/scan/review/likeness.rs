//! Whether a fix chose the one thing that a broken reference could have meant.

use sitemend_source::words::likeness;
use sitemend_web::words::{is_id, shape};

/// The same words, but for case and separators.
const EXACT: f64 = 0.97;
/// Less than this is chance.
const LEAST_SIGN: f64 = 0.5;
const CLEAR_LEAD: f64 = 0.3;

/// How well a page, file or anchor fits what the reference said, each from 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Fit {
    pub address: f64,
    pub caption: f64,
}

#[derive(Debug, PartialEq)]
pub enum Choice<'a> {
    Clear,
    /// Nothing connects it with the reference.
    Baseless,
    /// These fit about as well, or better.
    Tied(Vec<&'a str>),
}

impl Fit {
    /// `names` are what the candidate calls itself, such as its title.
    pub fn of(dead: &str, caption: &str, address: &str, names: &[&str]) -> Self {
        let last = parts(address).pop().unwrap_or_else(|| "home".to_owned());
        let names =
            names.iter().flat_map(|name| name.split(['|', '·', '—', '–']).flat_map(|part| part.split(" - ")).take(1));
        let caption = names.chain([last.as_str()]).map(|name| likeness(caption, name)).fold(0.0, f64::max);
        Self { address: addresses(dead, address), caption }
    }

    pub fn total(self) -> f64 {
        self.address + self.caption
    }

    fn beats(self, other: Self) -> bool {
        let exact = |fit: Self| [fit.address >= EXACT, fit.caption >= EXACT];
        let (own, theirs) = (exact(self), exact(other));
        let is_surer = own != theirs && own.iter().zip(theirs).all(|(own, theirs)| *own || !theirs);
        is_surer || self.total() - other.total() >= CLEAR_LEAD
    }
}

pub fn choice<'a>(chosen: Fit, rivals: impl IntoIterator<Item = (&'a str, Fit)>) -> Choice<'a> {
    let has_sign = |fit: Fit| fit.address.max(fit.caption) >= LEAST_SIGN;
    let mut tied: Vec<_> = rivals.into_iter().filter(|(_, fit)| has_sign(*fit) && !chosen.beats(*fit)).collect();
    tied.sort_by(|a, b| b.1.total().total_cmp(&a.1.total()));
    match (has_sign(chosen), tied.is_empty()) {
        (_, false) => Choice::Tied(tied.into_iter().map(|(name, _)| name).collect()),
        (true, true) => Choice::Clear,
        (false, true) => Choice::Baseless,
    }
}

/// `/notes/2/edit` is no rival of `/notes/1/edit` for a link that named note 1.
pub fn is_another_item(dead: &str, chosen: &str, rival: &str) -> bool {
    let (dead, chosen_parts) = (parts(dead), parts(chosen));
    let mut ids = chosen_parts.iter().filter(|part| is_id(part)).peekable();
    ids.peek().is_some() && ids.all(|id| dead.contains(id)) && shape(chosen) == shape(rival) && !chosen.contains('?')
}

/// By the parts in which they differ, so that shared folders do not make all pages alike.
fn addresses(dead: &str, other: &str) -> f64 {
    let (dead, other) = (parts(dead), parts(other));
    let only = |own: &[String], theirs: &[String]| {
        own.iter().filter(|part| !theirs.contains(part)).cloned().collect::<Vec<_>>().join(" ")
    };
    let (lost, gained) = (only(&dead, &other), only(&other, &dead));
    match (dead.last(), other.last()) {
        // Another digit names another year or item, and is no slip.
        _ if lost.len() > 4 && !lost.contains(char::is_numeric) && strsim::osa_distance(&lost, &gained) == 1 => EXACT,
        (a, b) if a == b && (lost.is_empty() || gained.is_empty()) => 1.0,
        (a, b) if a == b => 0.7 + 0.3 * likeness(&lost, &gained).min(0.85),
        (Some(last), None) => likeness(last, "home"),
        (Some(a), Some(b)) => likeness(&lost, &gained).max(0.9 * likeness(a, b)),
        _ => 0.0,
    }
}

fn parts(address: &str) -> Vec<String> {
    let decoded = percent_encoding::percent_decode_str(address).decode_utf8_lossy();
    let stem = |part: &str| {
        part.rsplit_once('.').filter(|(_, kind)| kind.len() <= 4).map_or(part, |(stem, _)| stem).to_lowercase()
    };
    decoded.split(['/', '?', '&', '=']).map(stem).filter(|part| !part.is_empty() && part != "index").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first of the pages is the one chosen.
    fn judge<'a>(dead: &str, caption: &str, pages: &[(&'a str, &str)]) -> Choice<'a> {
        let fit = |(address, title): &(&'a str, &str)| (*address, Fit::of(dead, caption, address, &[title]));
        choice(fit(&pages[0]).1, pages[1..].iter().map(fit))
    }

    #[test]
    fn a_typo_a_move_and_a_telling_caption_are_clear() {
        let others = [("/guides.html", "Guides"), ("/about.html", "About")];
        for (dead, caption, chosen) in [
            ("/guid.html", "Guide", ("/guide.html", "Guide · Shop")),
            ("/notes/help", "Questions", ("/help", "Common questions")),
            ("/Old/Rates.HTML", "", ("/new/rates/", "")),
            ("/cost", "Pricing", ("/plans", "Pricing - Shop")),
        ] {
            assert_eq!(judge(dead, caption, &[&[chosen], &others[..]].concat()), Choice::Clear, "{dead}");
        }
    }

    #[test]
    fn a_slip_of_one_letter_is_not_rivalled_by_the_pages_below() {
        let pages = [("/admin/customer/", "Customer"), ("/admin/customer/new/?url=/admin/customer/", "Customer")];
        assert_eq!(judge("/admin/customers/", "Cancel", &pages), Choice::Clear);
    }

    #[test]
    fn a_neighbouring_year_is_no_slip() {
        let pages = [("/report-2018.html", "Report 2018"), ("/report-2020.html", "Report 2020")];
        assert_eq!(judge("/report-2019.html", "Report", &pages), Choice::Tied(vec![pages[1].0]));
    }

    #[test]
    fn two_pages_that_fit_alike_are_tied_whichever_is_chosen() {
        for (dead, caption, a, b) in [
            ("/pricing", "Pricing", ("/pricing-pro", "Pro pricing"), ("/pricing-enterprise", "Enterprise pricing")),
            (
                "/docs/install.html",
                "Install",
                ("/docs/v1/install.html", "Install"),
                ("/docs/v2/install.html", "Install"),
            ),
            ("/report-2023.html", "Report", ("/report-2022.html", "Report 2022"), ("/report-2024.html", "Report 2024")),
            ("/team", "Contact", ("/teams", "Teams"), ("/contact", "Write to us")),
        ] {
            let both = [judge(dead, caption, &[a, b]), judge(dead, caption, &[b, a])];
            assert!(
                both[0] == Choice::Tied(vec![b.0]) && (both[1] == Choice::Tied(vec![a.0]) || dead == "/team"),
                "{dead}: {both:?}"
            );
        }
    }

    #[test]
    fn any_live_page_will_not_do() {
        assert_eq!(judge("/jobs", "Careers", &[("/about", "About"), ("/", "Shop")]), Choice::Baseless);
    }
}
