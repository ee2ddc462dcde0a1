//! Does a mended link, asset or redirect point at the one thing that it could have meant, and on every page?

use sitemend_core::evidence::{Element, JourneyResult, StepRecord};
use sitemend_core::manifest::{Entry, SourceFile, file_name};
use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;
use sitemend_judge::code::is_own;
use sitemend_judge::journey_pair::{exchanges, last_page};
use sitemend_web::request::changes_state;
use sitemend_web::words::{path_of, pattern};

use super::likeness::{Choice, Fit, choice, is_another_item};
use super::rivals::{MOST_SUGGESTED, with_ids_of};
use super::{CLEAR_TARGET, MENDED_EVERYWHERE, Mended, Review};
use crate::runner::TrialError;
use crate::scan::crawl::{Crawl, Reference, plain};
use crate::scan::links::{self, is_broken};
use crate::scan::probe::Sending;

/// The address that a mended journey failed on and the one that it reaches, as the crawled copy has them.
pub(super) struct Move {
    pub dead: String,
    pub chosen: String,
    /// What the journey entered on that copy.
    typed: Vec<String>,
}

impl<'a> Mended<'a> {
    fn link(&self) -> Option<&'a Element> {
        self.span(self.before).first()?.element.as_ref().filter(|element| element.tag == "a")
    }

    pub(super) fn caption(&self) -> &'a str {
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

    /// `replayed` is the journey on the crawled copy, where it had to make its page first.
    pub(super) fn moved(&self, replayed: Option<&JourneyResult>) -> Option<Move> {
        let reached = |side: &JourneyResult| {
            let span = side.steps.get(self.trigger..)?;
            last_document(span).map(|request| &request.path).or(last_page(span).map(|page| &page.url)).cloned()
        };
        let crawled = replayed.unwrap_or(self.after);
        let chosen = reached(crawled)?;
        let dead = with_ids_of(self.dead_address()?, &reached(self.after)?, &chosen);
        let typed = Sending::new(&crawled.steps, self.trigger).telling_values().map(str::to_owned).collect();
        Some(Move { dead, chosen, typed })
    }
}

fn last_document(records: &[StepRecord]) -> Option<&Exchange> {
    exchanges(records).filter(|one| one.destination == "document").last()
}

impl Review<'_> {
    pub(super) async fn target(
        &mut self,
        one: &Mended<'_>,
        moved: Option<&Move>,
        crawl: &Crawl<'_>,
    ) -> Result<(), TrialError> {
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
            _ => self.page(one, moved, crawl).await?,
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
        let doubt = doubt.or_else(|| {
            let file = self.file_that_keeps_it(one).filter(|_| crawl.is_cut_short())?;
            Some(format!("the link is mended, but {file} still has it, and the site is too large to check each page."))
        });
        self.rule(MENDED_EVERYWHERE, one, doubt);
    }

    /// A file of the patched site that spells the broken address, or has a line that the patch mended elsewhere.
    fn file_that_keeps_it(&self, one: &Mended) -> Option<&str> {
        let written = one.href().or(one.dead().map(|dead| dead.path_only())).filter(|written| written.len() > 1)?;
        if exchanges(one.span(one.after)).any(|sent| {
            Some(sent.path.as_str()) == one.dead_address() && !sent.has_failed() && one.kind != Kind::DeadAnchor
        }) {
            return None;
        }
        let patched: Vec<_> = self.tried.patch.changes().iter().map(|change| (&change.path, change.texts())).collect();
        let removed = patched
            .iter()
            .flat_map(|(_, (old, new))| old.lines().filter(|line| line.contains("href") && !new.contains(line.trim())));
        let removed: Vec<&str> = removed.map(str::trim).collect();
        let keeps_it = |file: &&SourceFile| {
            let text = patched.iter().find(|(path, _)| **path == file.path).map_or(&file.text, |(_, (_, new))| new);
            let is_whole = |(at, _): (usize, &str)| {
                text[..at].ends_with(['"', '\'', '=', '('])
                    && text[at + written.len()..].starts_with(['"', '\'', '?', '#', ')', '>', ' '])
            };
            text.match_indices(written).any(is_whole) || removed.iter().any(|line| text.contains(line))
        };
        self.baseline
            .version
            .sources
            .iter()
            .filter(|file| is_own(&file.path))
            .find(keeps_it)
            .map(|file| file.path.as_str())
    }

    async fn page(
        &self,
        one: &Mended<'_>,
        moved: Option<&Move>,
        crawl: &Crawl<'_>,
    ) -> Result<Option<String>, TrialError> {
        let (before, after) = (one.span(one.before), one.span(one.after));
        let (Some(Move { dead, chosen, typed }), Some(page)) = (moved, last_page(after)) else { return Ok(None) };
        let (dead, chosen, request) = (dead.as_str(), chosen.as_str(), last_document(after));
        let is_mended_in_place = exchanges(after).any(|new| changes_state(new) && new.path == dead)
            || (one.kind == Kind::ServerError || one.kind == Kind::RedirectLoop)
                && exchanges(before).any(|old| !changes_state(old) && (old.path == chosen || chosen == dead));
        if is_mended_in_place || request.is_some_and(|request| self.is_vouched(request)) {
            return Ok(None);
        }
        let is_data =
            request.and_then(|one| one.response.header("content-type")).is_some_and(|kind| kind.contains("json"));
        if is_data && !pattern!(r"(?i)json|\bapi\b|export").is_match(&format!("{dead} {}", one.caption())) {
            return Ok(Some(format!("it now leads to {chosen}, which is JSON and not a page.")));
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
        // After a form, showing what was typed sets a page apart from those that do not.
        let echoes = one.sends_form() && one.sending(one.after).echoes();
        let mut distinct = Vec::new();
        for (path, fit) in rivals {
            let theirs = visitor.get(path).await.body;
            if theirs == body {
                own = if chosen == dead { fit } else { own };
            } else if !echoes || typed.iter().any(|value| theirs.contains(value)) {
                distinct.push((path, fit));
            }
        }
        Ok(match choice(own, distinct) {
            Choice::Baseless if echoes => None,
            choice => doubt(choice, "leads to", chosen),
        })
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
