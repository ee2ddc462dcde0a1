//! A link or a GET form that no journey uses leads to the same item, query or outside address. The links of a list keep their
//! own rows.

use sitemend_web::outline::Link;
use sitemend_web::words::{bare, path_of, pattern, shape, steady_path};

use crate::Trials;
use crate::causes::PAGE;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::journey_pair::exchanges;
use crate::rules::CONTROLS_KEPT;

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    crawl.comparable_pages().for_each(|(path, page)| compare(trials, crawl, path, page));
}

fn compare(trials: &Trials, crawl: &Crawl, path: &str, page: &Sides<Fetched>) {
    let (old, new) = (&page.old.outline, &page.new.outline);
    if old.links.iter().map(|link| &link.name).eq(new.links.iter().map(|link| &link.name)) {
        let changed: Vec<(&Link, &Link)> =
            old.links.iter().zip(&new.links).filter(|(old, new)| old.href != new.href).collect();
        changed.iter().for_each(|(old, new)| link_kept(trials, crawl, path, page, old, new));
        rows_keep_their_own_link(trials, path, &old.links, &new.links);
    }
    for (before, after) in old.forms.iter().zip(&new.forms).filter(|_| old.forms.len() == new.forms.len()) {
        let (was, is) = (before.attribute("action"), after.attribute("action"));
        let is_used = trials.used_elements().any(|used| used.form.as_ref() == Some(&after.attributes));
        let worked = crawl.pages.get(was).is_some_and(|page| page.old.reply.is_ok());
        // Forms that are posted are sent, and compared by what they do.
        if !before.is_posted()
            && before.fields == after.fields
            && shape(was) != shape(is)
            && worked
            && !is_used
            && !is_the_fault(trials, was)
        {
            trials.findings.doubt_on(
                path,
                CONTROLS_KEPT,
                format!("A form on {PAGE} that no journey uses was sent to {was}, and is now sent to {is}."),
            );
        }
    }
}

/// Another item, another query, or an address outside the site.
fn link_kept(trials: &Trials, crawl: &Crawl, path: &str, page: &Sides<Fetched>, old: &Link, new: &Link) {
    if trials.used_elements().any(|used| bare(&used.name) == bare(&old.name)) || is_the_fault(trials, &old.href) {
        return;
    }
    let outside = |link: &Link| {
        let found = pattern!(r"^(?:https?://(?:www\.)?([^/:?#]+)|mailto:([^?]+)|tel:(.+))").captures(&link.href)?;
        found
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|own| bare(own.as_str()))
            .filter(|own| own != "127001" && own != "localhost")
    };
    let landing = |link: &Link, side: &Fetched| {
        crawl.pages.get(&crawl.origins.new.resolve_in(&side.reply, &side.outline, &link.href)?)
    };
    let is_steady =
        |link: &Link| steady_path(&link.href) == path_of(&link.href) && !pattern!(r"=[\w-]{12,}").is_match(&link.href);
    let leads_elsewhere = match (landing(old, &page.old), landing(new, &page.new)) {
        (Some(was), Some(is)) => {
            let is_unchanged = was.old.reply.status == 200 && was.old.outline.text == was.new.outline.text;
            shape(&old.href) == shape(&new.href)
                && is_steady(old)
                && is_unchanged
                && was.new.outline.text != is.new.outline.text
        }
        _ => outside(old).is_some() && outside(old) != outside(new),
    };
    if leads_elsewhere {
        trials.findings.doubt_on(
            path,
            CONTROLS_KEPT,
            format!("The link \"{}\" on {PAGE} led to {}, and now leads to {}.", old.name, old.href, new.href),
        );
    }
}

/// A mended journey followed, or failed at, an address of this kind on the baseline.
fn is_the_fault(trials: &Trials, address: &str) -> bool {
    trials.mended().any(|pair| {
        let followed = pair.failed_part().iter().filter_map(|record| record.element.as_ref()?.attributes.get("href"));
        let asked = exchanges(pair.failed_part()).filter(|sent| !sent.is_asset()).map(|sent| &sent.path);
        followed.chain(asked).any(|own| shape(own) == shape(address))
    })
}

fn rows_keep_their_own_link(trials: &Trials, path: &str, old: &[Link], new: &[Link]) {
    for href in
        trials.used_elements().filter_map(|used| used.attributes.get("href")).filter(|href| shape(href) != **href)
    {
        let before: Vec<&String> = old
            .iter()
            .zip(new)
            .filter(|(old, new)| new.href == *href && old.href != *href)
            .map(|(old, _)| &old.href)
            .collect();
        if before.iter().any(|other| *other != before[0] && shape(other) == shape(before[0])) {
            trials.findings.doubt_on(
                path,
                CONTROLS_KEPT,
                format!("{} links on {PAGE} had addresses of their own, and now all lead to {href}.", before.len()),
            );
        }
    }
}
