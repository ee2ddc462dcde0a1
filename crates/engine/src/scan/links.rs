//! Links and assets that are broken, and the journeys that show it.

use percent_encoding::percent_decode_str;
use sitemend_core::journey::{Action, By, ElementState, Expectation, Step, Tab, Text};
use sitemend_core::scan::Kind;
use sitemend_core::survey::Control;
use sitemend_web::words::{path_of, pattern};

use super::crawl::{Answer, Crawl, Reference, Role, family, is_risky};
use super::fault::{Case, Fault, Faults, at_path, expect_never, expect_xpath, quoted, step};
use super::visit::Seen;

#[derive(Clone)]
pub(super) struct BrokenLink {
    pub page: String,
    pub reference: Reference,
    pub defect: Defect,
}

#[derive(Clone, PartialEq)]
pub(super) enum Defect {
    /// With where its redirects ended, if it had any.
    Status(u16, Option<String>),
    Anchor,
    /// With the scheme that it lacks; empty for `//page`.
    Scheme(&'static str),
}

/// All that the crawl holds against the site's links. Scripts may yet explain some of it.
pub(super) fn suspects(crawl: &Crawl) -> Faults {
    let mut faults = Faults::default();
    for link in broken(crawl) {
        let (address, caption) = (&link.reference.address, link.reference.caption());
        // A list's template gives each item the same wrong link. In files, each was written by itself.
        let has_item = crawl.fetcher.static_host().is_none() && pattern!(r"[/=][0-9]+([/&]|$)").is_match(address);
        let of_each_item =
            (has_item && link.defect != Defect::Anchor).then(|| format!("{} {caption}", family(address)));
        let mut fault = link.fault();
        fault.causes.extend(of_each_item);
        faults.add(fault);
    }
    faults
}

pub(super) fn broken<'c>(crawl: &'c Crawl) -> impl Iterator<Item = BrokenLink> + 'c {
    let mut found = Vec::new();
    for (page, answer) in crawl.answered() {
        for reference in &answer.markup.references {
            if let Some(defect) = defect_of(crawl, reference) {
                found.push(BrokenLink { page: page.path.clone(), reference: reference.clone(), defect });
            }
        }
    }
    found.into_iter()
}

fn defect_of(crawl: &Crawl, reference: &Reference) -> Option<Defect> {
    let Some(target) = reference.target else { return lacking_scheme(&reference.written).map(Defect::Scheme) };
    let Answer { status, moved_to, is_invitation, .. } = crawl.addresses[target].answer.as_ref()?;
    if *status >= 400 {
        let is_meant = *status == 404 && (*is_invitation || reference.is_invitation) || is_icon(&reference.address);
        let status = (is_broken(*status) && !is_meant).then(|| Defect::Status(*status, moved_to.clone()));
        return lacking_scheme(&reference.written).map(Defect::Scheme).or(status);
    }
    if reference.fragment.is_empty() {
        // A site that answers every address answers this one too.
        return reference.written.contains('@').then(|| lacking_scheme(&reference.written))?.map(Defect::Scheme);
    }
    let (landing, answer) = crawl.landing(target)?;
    // A redirect to the login page is not the page that was meant.
    let is_meant = reference.address == landing.path || page_name(&reference.address) == page_name(&landing.path);
    let is_read = answer.is_page && !answer.is_cut_short && is_meant && reference.role == Role::Link;
    (is_read && lacks_anchor(&reference.fragment, |id| answer.markup.anchors.contains(id))).then_some(Defect::Anchor)
}

pub(super) fn page_name(address: &str) -> &str {
    path_of(address).trim_end_matches(".html").trim_end_matches("/index").trim_end_matches('/')
}

/// A refusal is the site's right: 400, 401, 403, 429 and the like.
pub(super) fn is_broken(status: u16) -> bool {
    matches!(status, 404 | 405 | 410 | 500..)
}

pub(super) fn is_icon(address: &str) -> bool {
    pattern!(r"(?i-u)favicon|apple-touch-icon|\.map$").is_match(address)
}

pub(super) fn lacks_anchor(fragment: &str, has: impl Fn(&str) -> bool) -> bool {
    // The top of the page, the idioms for "nowhere", and what hash routers and text fragments write.
    let is_no_anchor = pattern!(r"(?i-u)^(top|_|0|close|nogo)?$|^[/!?]|[=/]|:~:");
    !has(fragment) && !is_no_anchor.is_match(fragment) && !has(&percent_decode_str(fragment).decode_utf8_lossy())
}

pub(super) fn lacking_scheme(written: &str) -> Option<&'static str> {
    let is_a_file = |name: &str| pattern!(r"(?i-u)\.(html?|php|css|js|png|jpe?g|gif|svg|webp|pdf)$").is_match(name);
    let written = written.trim();
    let first = written.trim_start_matches('/').split(['/', '?', '#']).next().unwrap_or_default();
    if written.starts_with("//") {
        let is_a_host = first.contains(['.', ':']) && !is_a_file(first) || first == "localhost";
        return (!is_a_host).then_some("");
    }
    if pattern!(r"^[\w.+-]+@[\w-]+(\.[\w-]+)+(\?.*)?$").is_match(written) && !is_a_file(first) {
        return Some("mailto:");
    }
    (written.starts_with("www.") && !is_a_file(first)).then_some("https://")
}

impl BrokenLink {
    pub fn is_like(&self, other: &Self) -> bool {
        self.reference.caption() == other.reference.caption() && self.reference.role == other.reference.role
    }

    fn kind(&self) -> Kind {
        match (&self.defect, self.reference.role) {
            (Defect::Scheme(_), _) => Kind::LinkScheme,
            (Defect::Anchor, _) => Kind::DeadAnchor,
            (Defect::Status(508, _), _) => Kind::RedirectLoop,
            (Defect::Status(500.., _), _) => Kind::ServerError,
            (Defect::Status(405, _), Role::Link) => Kind::WrongMethod,
            (_, Role::Link) => Kind::DeadLink,
            _ => Kind::MissingAsset,
        }
    }

    pub fn fault(self) -> Fault {
        let Reference { written, address, fragment, role, .. } = &self.reference;
        let caption = self.reference.caption();
        let subject = match role {
            Role::Link if caption.is_empty() => "A link".to_owned(),
            Role::Link => format!("The link {}", quoted(&caption)),
            Role::Script => "A script tag".to_owned(),
            Role::Style => "A style sheet link".to_owned(),
            Role::Frame => "A frame".to_owned(),
            Role::Action => "A form".to_owned(),
            Role::Media => "An image or other asset".to_owned(),
        };
        let (target, trouble) = match &self.defect {
            Defect::Scheme("") => (written.clone(), "which browsers read as a host, for its two slashes".to_owned()),
            Defect::Scheme(scheme) => (written.clone(), format!("which lacks {scheme} and is read as a page")),
            Defect::Anchor => (format!("{address}#{fragment}"), "and that page has no such id".to_owned()),
            Defect::Status(status, moved_to) => (address.clone(), format!("which {}", answers(*status, moved_to))),
        };
        let mut fault =
            Fault::new(self.kind(), &self.page, &target, format!("{subject} points at {target}, {trouble}."));
        match &self.defect {
            // One template crashes for every item, and one redirect misleads many links.
            Defect::Status(500.., moved_to) => fault.causes = vec![crash(moved_to.as_ref().unwrap_or(address))],
            Defect::Status(_, Some(end)) => fault.causes.push(format!("{} {end}", fault.kind)),
            _ => {}
        }
        // One link in a shared template leads somewhere else from each page.
        if !written.starts_with('/') {
            fault.causes.push(format!("{} written {written} {caption}", fault.kind));
        }
        Fault { links: vec![self], ..fault }
    }

    /// `None` if no visitor could come upon it.
    pub fn case(&self, seen: &Seen) -> Option<Case> {
        if self.reference.role != Role::Link {
            return (self.reference.role != Role::Action).then(|| self.asset_case(seen));
        }
        let link = seen.link(&self.reference)?;
        let click = Action::Click(link.handle.locator());
        let leads_to = |start: &str| {
            let address = path_of(self.reference.written.trim()).replace('\'', "");
            let mended = format!("//a[starts-with(@href, '{start}') and contains(@href, '{address}')]");
            expect_xpath(format!("//body[{mended} and not(//a[starts-with(@href, '{address}')])]"))
        };
        let (promise, rest) = match self.defect {
            Defect::Scheme("mailto:") => ("starts a mail", vec![click, leads_to("mailto:")]),
            Defect::Scheme("https://") => {
                ("leaves the site", vec![Action::Hover(link.handle.locator()), leads_to("http")])
            }
            Defect::Anchor => {
                let target = By::Css(Text::literal("body:has(:target)")).into();
                (
                    "leads to its anchor",
                    vec![click, Action::Expect(Expectation::Element { target, state: ElementState::Visible })],
                )
            }
            _ => ("works", vec![click, Action::Expect(Expectation::Status(200))]),
        };
        let name = format!("the link {} on {} {promise}", quoted(link.title()), seen.name());
        let mut case = Case::new(self.kind(), name, &route_to(seen, link), rest);
        if link.attribute("target") == "_blank" && !matches!(self.defect, Defect::Scheme("mailto:" | "https://")) {
            case.steps.insert(case.from + 1, step(Action::Tab(Tab::New)));
        }
        Some(Case { is_risky: is_risky(&link.address, &link.name), ..case })
    }

    /// Taking the tag out would end the failed request too, so the tags are counted.
    fn asset_case(&self, seen: &Seen) -> Case {
        let (tags, selector) = match self.reference.role {
            Role::Script => ("//script[@src]", "script[src]"),
            Role::Style => ("//link[@rel='stylesheet']", "link[rel=stylesheet]"),
            Role::Frame => ("//iframe", "iframe"),
            _ => ("//img", "img:not(template *)"),
        };
        let selector = scraper::Selector::parse(selector).expect("the selector is valid");
        let count = scraper::Html::parse_document(&seen.page.source).select(&selector).count();
        let kept = (count > 0).then(|| expect_xpath(format!("//body[count({tags}) >= {count}]")));
        let arrives = match self.defect {
            Defect::Status(status @ ..508, None) => expect_never(status, at_path(&self.reference.address)),
            Defect::Status(status, Some(ref end)) => expect_never(status, at_path(end)),
            _ => expect_xpath(format!(
                "//body[not(//*[(@src | @href) = '{}'])]",
                self.reference.written.replace('\'', "")
            )),
        };
        let name = format!("{} loads what it names as {}", seen.name(), self.reference.written);
        Case::new(self.kind(), name, &seen.route, [arrives].into_iter().chain(kept))
    }
}

pub(super) fn crash(address: &str) -> String {
    format!("crash {}", family(address))
}

pub(super) fn answers(status: u16, moved_to: &Option<String>) -> String {
    let reason = reqwest::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    match (status, moved_to) {
        (508, _) => "redirects in a loop".to_owned(),
        (_, Some(end)) => format!("redirects to {end}, and that {}", answers(status, &None)),
        _ => format!("answers {status} {}", reason.unwrap_or("with an error")),
    }
}

/// The steps after which a visitor has the control in sight.
pub(super) fn route_to(seen: &Seen, control: &Control) -> Vec<Step> {
    seen.route.iter().cloned().chain(control.opener.iter().map(|opener| step(opener.action()))).collect()
}
