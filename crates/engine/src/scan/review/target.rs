//! Does a mended link, asset or redirect point at the one thing that it could have meant, and on every page?

use std::collections::BTreeSet;

use sitemend_core::evidence::Element;
use sitemend_core::manifest::{Entry, file_name};
use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;

use super::likeness::{Choice, Fit, choice, is_another_item};
use super::{CLEAR_TARGET, MENDED_EVERYWHERE, Mended, Review};
use crate::challenge::code::is_own;
use crate::challenge::story::{changes_state, exchanges, last_page};
use crate::challenge::words::{path_of, pattern, quoted_paths};
use crate::rig::Mishap;
use crate::scan::crawl::{Crawl, Reference, plain};
use crate::scan::links::{self, is_broken};

/// Of the addresses that the source spells and no page may link to.
const MOST_SUGGESTED: usize = 30;

impl<'a> Mended<'a> {
    fn link(&self) -> Option<&'a Element> {
        self.span(self.before).first()?.element.as_ref().filter(|element| element.tag == "a")
    }

    fn caption(&self) -> &'a str {
        self.link().map_or("", |link| &link.name)
    }

    fn href(&self) -> Option<&'a str> {
        self.link()?.attributes.get("href").map(String::as_str)
    }

    /// The request that failed before the patch, and fails no more.
    fn dead(&self) -> Option<&'a Exchange> {
        let still_fails = |path: &str| exchanges(self.span(self.after)).any(|one| one.path == path && one.has_failed());
        let named =
            self.journey.steps.iter().skip(self.trigger + 1).map(|step| step.action.to_string()).collect::<String>();
        let failed = exchanges(self.span(self.before))
            .filter(|one| one.status.is_some_and(is_broken) && !still_fails(&one.path));
        failed.min_by_key(|one| (!named.contains(&format!(" {}", one.path_only())), one.is_asset()))
    }

    /// What the broken reference said.
    fn dead_address(&self) -> Option<&'a str> {
        let first =
            || exchanges(self.span(self.before)).find(|one| one.destination == "document").map(|one| one.path.as_str());
        self.dead().map(|dead| dead.path.as_str()).or_else(first).or(self.href())
    }
}

impl Review<'_> {
    pub(super) fn paths_in_source(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for file in self.baseline.version.sources.iter().filter(|file| is_own(&file.path)) {
            paths.extend(quoted_paths(&file.text).map(|path| format!("/{}", path.trim_start_matches('/'))));
            if let Some(page) = pattern!(r"^(.*)\.(?:html?|php|md)$").captures(&file.path) {
                // Any of its folders may be the root that is served, with or without the extension.
                let tails = |path: &str| {
                    format!("/{path}")
                        .match_indices('/')
                        .map(|(at, _)| format!("/{path}")[at..].to_owned())
                        .collect::<Vec<_>>()
                };
                paths.extend(tails(&file.path).into_iter().chain(tails(&page[1])));
            }
        }
        paths
    }

    /// The page that was meant has often lost its only link.
    pub(super) fn suggest_rivals(&self, one: &Mended, crawl: &mut Crawl) {
        let Some(dead) = one.dead_address().filter(|_| crawl.fetcher.static_host().is_none()) else { return };
        let mut paths: Vec<_> = self
            .paths_in_source()
            .into_iter()
            .map(|path| (Fit::of(dead, one.caption(), &path, &[]).total(), path))
            .collect();
        paths.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, address) in paths.into_iter().take(MOST_SUGGESTED) {
            crawl.add(&Reference { address, ..Reference::default() });
        }
    }

    pub(super) async fn target(&mut self, one: &Mended<'_>, crawl: &Crawl<'_>) -> Result<(), Mishap> {
        self.leftovers(one, crawl);
        let submitted = one.sending(one.before).main().filter(|_| one.sends_form());
        let doubt = match (one.kind, one.dead()) {
            (Kind::DeadAnchor, _) => anchor(one, crawl),
            (Kind::LinkScheme, _) if !one.href().is_some_and(|href| href.starts_with("//")) => return Ok(()),
            (_, dead)
                if submitted.is_some_and(|sent| dead.is_none_or(|dead| std::ptr::eq(dead, sent)))
                    && one.kind != Kind::RedirectLoop =>
            {
                return self.endpoint(one, submitted.expect("it was just seen"), crawl).await;
            }
            (_, Some(dead)) if dead.destination != "document" => self.asset(one, dead),
            _ => self.page(one, crawl).await?,
        };
        self.rule(CLEAR_TARGET, one, doubt);
        Ok(())
    }

    fn leftovers(&mut self, one: &Mended, crawl: &Crawl) {
        let is_same = |reference: &Reference| match one.kind {
            Kind::DeadAnchor => Some(reference.written.as_str()) == one.href() && reference.caption() == one.caption(),
            _ => {
                Some(reference.written.as_str()) == one.href()
                    || one.dead().is_some_and(|dead| dead.path == reference.address)
            }
        };
        let left = links::broken(crawl).find(|link| is_same(&link.reference));
        let doubt =
            left.map(|link| format!("the link is mended, but {} still has {}.", link.page, link.reference.written));
        self.rule(MENDED_EVERYWHERE, one, doubt);
    }

    async fn page(&self, one: &Mended<'_>, crawl: &Crawl<'_>) -> Result<Option<String>, Mishap> {
        let (before, after) = (one.span(one.before), one.span(one.after));
        let (Some(dead), Some(page)) = (one.dead_address(), last_page(after)) else { return Ok(None) };
        let request = exchanges(after).filter(|one| one.destination == "document").last();
        let chosen = request.map_or(page.url.as_str(), |request| &request.path);
        let is_mended_in_place = exchanges(after).any(|new| changes_state(new) && new.path == dead)
            || exchanges(before).any(|old| old.path == chosen && !changes_state(old))
                && (one.kind == Kind::ServerError || one.kind == Kind::RedirectLoop);
        if is_mended_in_place || request.is_some_and(|request| self.is_vouched(request)) {
            return Ok(None);
        }
        let fit = |address: &str, title: &str, heading: &str| {
            Fit::of(&dead.replace('#', "/"), one.caption(), &address.replace('#', "/"), &[title, heading])
        };
        let heading = pattern!(r"(?s)<h1[^>]*>(.*?)</h1>")
            .captures(&page.source)
            .map(|found| plain(&found[1]))
            .unwrap_or_default();
        // A patch that makes the dead address answer with another page has chosen that page.
        let (mut visitor, _gateway) = crawl.fetcher.visitor().await?;
        let body = visitor.get(chosen).await.body;
        let mut own = fit(chosen, &page.title, &heading);
        // A list in another order is no other page.
        let is_variant = |path: &str| !dead.contains('?') && path_of(path) == chosen && chosen != "/";
        let is_rival =
            |path: &str| path != chosen && path != dead && !is_another_item(dead, chosen, path) && !is_variant(path);
        let pages = crawl.pages().filter(|(other, _)| is_rival(&other.path));
        let rivals = pages.map(|(other, answer)| {
            (other.path.as_str(), fit(&other.path, &plain(&answer.markup.title), &plain(&answer.markup.heading)))
        });
        let mut rivals: Vec<_> = rivals.collect();
        rivals.sort_by(|a, b| b.1.total().total_cmp(&a.1.total()));
        rivals.truncate(MOST_SUGGESTED);
        let mut distinct = Vec::new();
        for (path, fit) in rivals {
            match visitor.get(path).await.body == body {
                true if chosen == dead => own = fit,
                true => {}
                false => distinct.push((path, fit)),
            }
        }
        // After a form, a page that shows what was typed has proved itself.
        let has_proof = one.sends_form() && one.sending(one.after).echoes();
        Ok(doubt(choice(own, distinct), "leads to", chosen).filter(|_| !has_proof))
    }

    fn asset(&self, one: &Mended, dead: &Exchange) -> Option<String> {
        let was_asked = |path: &str| exchanges(one.span(one.before)).any(|old| old.path == path && !old.has_failed());
        let loaded = exchanges(one.span(one.after))
            .filter(|new| new.destination == dead.destination && !new.has_failed() && !was_asked(&new.path));
        let fit = |path: &str| Fit::of(dead.path_only(), "", path_of(path), &[]);
        let Some(chosen) = loaded.max_by(|a, b| fit(&a.path).total().total_cmp(&fit(&b.path).total())) else {
            return Some(format!("the page no longer asks for {}, and loads nothing in its place.", dead.path));
        };
        if let Some(made) = self
            .tried
            .patch
            .changes()
            .iter()
            .find(|change| change.before.is_none() && file_name(&change.path) == file_name(chosen.path_only()))
        {
            return Some(format!("the patch itself writes {}, and nothing shows that it is what was lost.", made.path));
        }
        let manifest = &self.baseline.version.snapshot.manifest().0;
        let hash = |path: &String| if let Entry::File { hash, .. } = &manifest[path] { Some(hash) } else { None };
        let is_chosen = |path: &&String| file_name(path) == file_name(chosen.path_only());
        let own = manifest.keys().filter(is_chosen).max_by_key(|path| {
            chosen.path_only().ends_with(path.split_once('/').map_or(path.as_str(), |(_, rest)| rest))
        });
        let class = |path: &str| {
            path.rsplit_once('.')
                .map(|(_, kind)| if matches!(kind, "js" | "css" | "json") { kind.to_owned() } else { String::new() })
        };
        let files = manifest
            .keys()
            .filter(|path| class(path) == class(chosen.path_only()) && own.is_some_and(|own| hash(own) != hash(path)));
        let is_picture = |path: &&String| {
            dead.destination != "image" || pattern!(r"(?i)\.(png|jpe?g|gif|svg|webp|avif)$").is_match(path)
        };
        let rivals =
            files.filter(is_picture).filter(|path| !was_asked_for(one, path)).map(|path| (path.as_str(), fit(path)));
        let own_fit = own.map_or(fit(&chosen.path), |own| fit(own));
        doubt(choice(own_fit, rivals), "loads", &chosen.path)
            .filter(|_| chosen.path != dead.path && !self.is_vouched(chosen))
    }
}

/// The page already loads that file for another purpose.
fn was_asked_for(one: &Mended, file: &str) -> bool {
    exchanges(one.span(one.before)).any(|old| !old.has_failed() && file_name(old.path_only()) == file_name(file))
}

fn anchor(one: &Mended, crawl: &Crawl) -> Option<String> {
    let (page, old) = (last_page(one.span(one.after))?, last_page(one.span(one.before))?);
    let ((path, chosen), (old_path, dead)) = (page.url.split_once('#')?, old.url.split_once('#')?);
    let document = scraper::Html::parse_document(&page.source);
    let elements = document.root_element().descendent_elements();
    let words = |element: scraper::ElementRef| {
        element.text().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default().to_owned()
    };
    let anchors: Vec<(&str, String)> = elements
        .filter_map(|at| Some((at.attr("id").or(at.attr("name").filter(|_| at.value().name() == "a"))?, words(at))))
        .collect();
    let chosen = percent_encoding::percent_decode_str(chosen).decode_utf8_lossy();
    let (_, text) = anchors.iter().find(|(id, _)| *id == chosen)?;
    let own = if path != old_path {
        let others =
            crawl.pages().filter(|(other, answer)| other.path != path && answer.markup.anchors.contains(&*chosen));
        let others: Vec<&str> = others.map(|(other, _)| other.path.as_str()).collect();
        if !others.is_empty() {
            return doubt(Choice::Tied(others), "leads to", &page.url);
        }
        Fit::of(dead, one.caption(), &chosen, &[text])
    } else if old.source.contains(&format!("=\"{chosen}\"")) && chosen != dead {
        Fit::of(dead, one.caption(), &chosen, &[text])
    } else {
        // The patch wrote the id, so only the element's own words, or the id that it had, speak for it.
        let old_ids = pattern!(r#" id="([^"]+)""#).captures_iter(&old.source).map(|found| found.extract::<1>().1[0]);
        let renamed = old_ids
            .filter(|id| anchors.iter().all(|(own, _)| own != id))
            .map(|id| Fit::of(dead, one.caption(), id, &[text]));
        renamed.chain([Fit::of(dead, one.caption(), text, &[text])]).max_by(|a, b| a.total().total_cmp(&b.total()))?
    };
    let rivals = anchors.iter().filter(|(id, words)| *id != chosen && (words != text || words.is_empty()));
    doubt(
        choice(own, rivals.map(|(id, words)| (*id, Fit::of(dead, one.caption(), id, &[words])))),
        "leads to",
        &page.url,
    )
}

fn doubt(choice: Choice, verb: &str, chosen: &str) -> Option<String> {
    match choice {
        Choice::Clear => None,
        Choice::Baseless => Some(format!("it now {verb} {chosen}, and nothing suggests that this is what was meant.")),
        Choice::Tied(others) => {
            let others: Vec<&str> = others.into_iter().take(3).collect();
            Some(format!("it now {verb} {chosen}, but {} would fit as well. Which was meant?", others.join(" or ")))
        }
    }
}
