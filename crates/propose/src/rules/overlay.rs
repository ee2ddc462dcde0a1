//! Something invisible takes the click: an empty layer lies over the control, or the control lies under the page.

use super::case::{Act, Case};
use super::change::{Change, Fix};
use sitemend_source::markup::{self, Tag};
use sitemend_source::{File, Language, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let obstacle = case.journey.failure.as_ref().and_then(|failure| failure.obstacle.as_deref());
    let Some(act) = case.acts().next_back().filter(|act| case.is_failed_step(act.step)) else { return Vec::new() };
    let Some(obstacle) = obstacle else { return ignoring_the_mouse(case, act) };
    let (step, page) = (act.step, case.page_after(act.step));
    let tags = markup::tags(page);
    let words: Vec<&str> = pattern!(r"[\w-]+").find_iter(obstacle).map(|word| word.as_str()).collect();
    // A layer with something in it is a dialog or a banner, which the visitor is meant to deal with.
    let is_empty = |at: &usize| {
        let length = markup::closer(&tags[*at..tags.len().min(at + 8)], 0);
        length.is_some_and(|length| (*at..at + length).all(|inner| markup::text_after(page, &tags, inner).is_empty()))
    };
    let is_obstacle =
        |tag: &Tag| words.contains(&tag.name.as_str()) && selectors(tag).iter().all(|name| words.contains(&&name[1..]));
    let is_clear = |tag: &Tag| {
        let clears = pattern!(r"opacity\s*:\s*0\s*(;|$)");
        tag.value("style").is_some_and(|style| clears.is_match(style))
            || style_rules(case).any(|rule| rule.is_for(&selectors(tag)) && clears.is_match(rule.body.as_str()))
    };
    let layer = (0..tags.len())
        .filter(|at| {
            is_obstacle(&tags[*at]) && (is_empty(at) || !selectors(&tags[*at]).is_empty() && is_clear(&tags[*at]))
        })
        .map(|at| &tags[at])
        .max_by_key(|tag| (selectors(tag).len(), tag.attributes.len()));
    let mut fixes = Vec::new();
    let cause = format!("An invisible layer, {obstacle}, lies over \"{}\" and takes its clicks.", act.element.name);
    for origin in
        layer.filter(|tag| tag.attribute("style").is_some()).into_iter().flat_map(|tag| case.origins_of_tag(tag, step))
    {
        let style = origin.tag().value("style").unwrap_or_default().trim_end_matches([' ', ';']);
        fixes.push(Fix::new(
            0.8 * origin.fit,
            &cause,
            "Let clicks through it.",
            vec![origin.set("style", &format!("{style}; pointer-events: none"))],
        ));
    }
    for sunk in
        tags.iter().filter(|tag| layer.is_none() && tag.value("style").is_some_and(|style| sinks().is_match(style)))
    {
        fixes.extend(case.origins_of_tag(sunk, step).iter().map(|origin| {
            let style = sinks().replace(origin.tag().value("style").unwrap_or_default(), "");
            let cause = format!("A negative z-index puts \"{}\" under the page itself.", act.element.name);
            Fix::new(0.75 * origin.fit, cause, "Remove it.", vec![origin.set("style", style.trim())])
        }));
    }
    let of_layer = layer.map(selectors).unwrap_or_default();
    for rule in style_rules(case) {
        let (file, selector, body) = (rule.file, rule.selector, rule.body);
        let is_on_page =
            || rule.names().all(|name| tags.iter().any(|tag| selectors(tag).iter().any(|own| own == name)));
        // A `::before` or `::after` that takes the click is reported as the element that it belongs to.
        let is_its_layer = (selector.contains(":before") || selector.contains(":after"))
            && rule.names().last().is_some_and(|last| words.contains(&&last[1..]));
        if (rule.is_for(&of_layer) || is_its_layer)
            && pattern!(r"position\s*:\s*(fixed|absolute)").is_match(body.as_str())
        {
            // A dialog that fades in must take clicks again once it is shown.
            let shown = style_rules(case).filter(|other| {
                other.names().any(|name| of_layer.iter().any(|own| own == name))
                    && other.selector != selector
                    && pattern!(r"opacity\s*:\s*1\b").is_match(other.body.as_str())
                    && !other.body.as_str().contains("pointer-events")
            });
            let changes =
                [rule.taking_clicks("none")].into_iter().chain(shown.map(|other| other.taking_clicks("auto")));
            fixes.push(Fix::new(0.85, &cause, "Let clicks through it.", changes.collect()));
        } else if let Some(sunk) = sinks().find(body.as_str()).filter(|_| layer.is_none() && is_on_page()) {
            let cause =
                format!("{selector} has a negative z-index, so the page itself covers \"{}\".", act.element.name);
            let changes = vec![file.remove(body.start() + sunk.start()..body.start() + sunk.end())];
            fixes.push(Fix::new(0.7, cause, "Remove it.", changes));
        }
    }
    fixes
}

/// `pointer-events: none` on the control, or on something around it.
fn ignoring_the_mouse<'s>(case: &Case<'s>, act: Act<'s>) -> Vec<Fix> {
    if !case.journey.failure.as_ref().is_some_and(|failure| failure.saw.contains("ignores the mouse")) {
        return Vec::new();
    }
    let ignores = pattern!(r"pointer-events\s*:\s*none[^;}]*;?");
    let cause = format!("\"{}\" has pointer-events: none, so no click reaches it.", act.element.name);
    let fix = |likelihood, change| Fix::new(likelihood, &cause, "Let it take clicks.", vec![change]);
    let inline = case.origins(act).into_iter().filter_map(|origin| {
        let style = origin.tag().value("style").filter(|style| ignores.is_match(style))?;
        Some(fix(0.9 * origin.fit, origin.set("style", ignores.replace(style, "").trim())))
    });
    let on_page: Vec<String> = markup::tags(case.page_after(act.step)).iter().flat_map(selectors).collect();
    let own =
        |name: &str| ["id", "class"].iter().filter_map(|key| act.attribute(key)).any(|own| own.contains(&name[1..]));
    let in_sheets = style_rules(case).filter_map(|rule| {
        let found = ignores.find(rule.body.as_str()).filter(|_| !rule.selector.contains("disabled"))?;
        let range = rule.body.start() + found.start()..rule.body.start() + found.end();
        let likelihood = if rule.names().any(own) { 0.85 } else { 0.6 };
        rule.names().all(|name| on_page.iter().any(|own| own == name)).then(|| fix(likelihood, rule.file.remove(range)))
    });
    inline.chain(in_sheets).collect()
}

struct StyleRule<'s> {
    file: &'s File<'s>,
    selector: &'s str,
    body: regex::Match<'s>,
}

fn style_rules<'s>(case: &Case<'s>) -> impl Iterator<Item = StyleRule<'s>> {
    let sheets = case.site.files.iter().filter(|file| file.language == Language::Style || file.text.contains("<style"));
    sheets.flat_map(|file| {
        let rules = pattern!(r"([#.\w][^{};\n]*?)\s*\{([^{}]*)\}").captures_iter(file.text);
        rules.filter_map(move |rule| Some(StyleRule { file, selector: rule.get(1)?.as_str(), body: rule.get(2)? }))
    })
}

impl<'s> StyleRule<'s> {
    fn names(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        pattern!(r"[#.][A-Za-z_][\w-]*").find_iter(self.selector).map(|name| name.as_str())
    }

    fn is_for(&self, selectors: &[String]) -> bool {
        self.names().last().is_some_and(|last| selectors.iter().any(|own| own == last))
    }

    fn taking_clicks(&self, value: &str) -> Change {
        let (start, body) = (self.body.start(), self.body.as_str());
        let gap = &body[..body.len() - body.trim_start().len()];
        match pattern!(r"pointer-events\s*:\s*(\w+)").captures(body).and_then(|found| found.get(1)) {
            Some(old) => self.file.replace(start + old.start()..start + old.end(), value),
            None => self.file.insert(start, format!("{gap}pointer-events: {value};")),
        }
    }
}

fn sinks() -> &'static regex::Regex {
    pattern!(r"z-index\s*:\s*-\d+\s*;?")
}

fn selectors(tag: &Tag) -> Vec<String> {
    let classes = tag.value("class").unwrap_or_default().split_whitespace().map(|class| format!(".{class}"));
    tag.value("id").map(|id| format!("#{id}")).into_iter().chain(classes).collect()
}
