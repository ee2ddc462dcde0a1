//! The button and its fields are not in the same form: it closes too early, is named wrongly, or holds another.

use super::case::{Act, Case};
use super::change::Fix;
use sitemend_source::markup::{self, Tag};
use sitemend_source::origin::Origin;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let is_a_button =
        |act: &Act| act.element.tag == "button" || matches!(act.attribute("type"), Some("submit" | "image" | "button"));
    // A form's class and style change as it opens.
    let form_of = |act: &Act<'_>| {
        act.element.form.as_ref().map(|form| ["id", "name", "action", "method"].map(|name| form.get(name).cloned()))
    };
    let Some(act) = case.trigger().filter(is_a_button) else {
        return Vec::new();
    };
    let filled = case.filled(act);
    let is_apart = act.element.form.is_none() || filled.iter().any(|field| form_of(field) != form_of(&act));
    let is_dead = case.silence(act).is_some();
    let mut fixes = Vec::new();
    for button in case.origins(act) {
        let unnested = nested(&button);
        if !unnested.is_empty() {
            fixes.extend(unnested);
        } else if is_apart && (is_dead || act.element.form.is_some()) {
            fixes.extend(misnamed(case, act, &filled, &button).or_else(|| outside(act, &filled, &button)));
        }
    }
    fixes
}

fn is_form_edge(tag: &Tag) -> bool {
    tag.name.trim_start_matches('/') == "form"
}

fn misnamed(case: &Case, act: Act, filled: &[Act], button: &Origin) -> Option<Fix> {
    let named = act.attribute("form")?;
    let page = markup::tags(case.page_before(act.step));
    let ids = page.iter().filter(|tag| tag.name == "form").filter_map(|form| form.value("id"));
    let of_fields = filled.last().and_then(|field| field.form_attribute("id"));
    let id = of_fields.or_else(|| Some(sitemend_source::words::nearest(named, ids, 0.4).first()?.1));
    let tags = button.file.tags();
    let change = match id {
        Some(id) => button.set("form", id),
        None if markup::enclosing(tags, button.index, "form").is_some() => button.unset("form")?,
        None => Origin { index: tags[..button.index].iter().rposition(|tag| tag.name == "form")?, ..*button }
            .set("id", named),
    };
    let cause = format!(
        "The \"{}\" button belongs to the form \"{named}\", and its own form has no such id.",
        act.element.name
    );
    Some(Fix::new(0.95 * button.fit, cause, "Tie it to its form.", vec![change]))
}

fn outside(act: Act, filled: &[Act], button: &Origin) -> Option<Fix> {
    let (file, tags) = (button.file, button.file.tags());
    let cause = format!("The \"{}\" button is outside its form, so it submits nothing.", act.element.name);
    let early = tags[..button.index].iter().rposition(is_form_edge).filter(|edge| tags[*edge].name == "/form");
    let Some(early) = early.filter(|_| act.element.form.is_none()) else {
        let id = filled.last()?.form_attribute("id")?;
        return Some(Fix::new(0.7 * button.fit, cause, "Tie it to the form by its id.", vec![button.set("form", id)]));
    };
    let mut changes = vec![file.remove(tags[early].span.clone())];
    if tags[button.index..].iter().find(|tag| is_form_edge(tag)).is_none_or(|next| next.name != "/form") {
        // The form must close among the same siblings as it did: after the one that holds the button.
        let mut last = early;
        while last < button.index {
            if tags[last + 1].name.starts_with('/') {
                return tied(button, markup::enclosing(tags, early, "form")?, cause);
            }
            last = if tags[last + 1].name == "input" {
                last + 1
            } else {
                markup::closer(tags, last + 1).unwrap_or(last + 1)
            };
        }
        let is_alone = changes[0].range.len() > tags[early].span.len();
        let lead = if is_alone { format!("\n{}", file.indent_at(tags[early].span.start)) } else { String::new() };
        changes.push(file.insert(tags[last].span.end, format!("{lead}</form>")));
    }
    Some(Fix::new(0.9 * button.fit, cause, "Close the form after the button.", changes))
}

fn tied(button: &Origin, form: usize, cause: String) -> Option<Fix> {
    let form = Origin { index: form, ..*button };
    let changes = match form.tag().value("id") {
        Some(id) => vec![button.set("form", id)],
        None => {
            let id = format!("{}-form", sitemend_source::words::words(form.file.path).last()?);
            vec![form.set("id", &id), button.set("form", &id)]
        }
    };
    Some(Fix::new(0.85 * button.fit, cause, "Tie it to the form by its id.", changes))
}

/// Browsers drop a form that opens inside another, and end the outer one at the inner one's closing tag.
fn nested(button: &Origin) -> Vec<Fix> {
    let (file, tags) = (button.file, button.file.tags());
    let edges: Vec<usize> = (0..tags.len()).filter(|index| is_form_edge(&tags[*index])).collect();
    let is_nested = |pair: &&[usize]| {
        let between = &file.text[tags[pair[0]].span.end..tags[pair[1]].span.start];
        pair.iter().all(|edge| tags[*edge].name == "form") && !between.contains("else") && !between.contains("endif")
    };
    let Some(&[outer, inner]) = edges.windows(2).filter(is_nested).rfind(|pair| pair[0] < button.index) else {
        return Vec::new();
    };
    let (inner_end, outer_end) = (markup::closer(tags, inner), markup::closer(tags, outer));
    let cause = "One form opens inside another, which browsers do not allow.";
    let has_fields = |range: std::ops::Range<usize>| tags[range].iter().any(Tag::is_field);
    let fix = match (inner_end, outer_end) {
        (_, None) => {
            let lead = format!("</form>\n{}", file.indent_at(tags[inner].span.start));
            Fix::new(
                0.85,
                "A form is never closed, so it swallows the next one.",
                "Close it.",
                vec![file.insert(tags[inner].span.start, lead)],
            )
        }
        (Some(inner_end), Some(outer_end))
            if tags[inner].attribute("action").is_none() || !has_fields(outer..inner) =>
        {
            let (open, close) =
                if tags[inner].attribute("action").is_none() { (inner, inner_end) } else { (outer, outer_end) };
            Fix::new(
                0.85,
                cause,
                "Remove the one that has no purpose.",
                [open, close].map(|at| file.remove(tags[at].span.clone())).to_vec(),
            )
        }
        (Some(inner_end), Some(outer_end)) => {
            let span = tags[inner].span.start..tags[inner_end].span.end;
            let moved = format!("\n{}{}", file.indent_at(tags[outer].span.start), &file.text[span.clone()]);
            Fix::new(
                0.85,
                cause,
                "Move it after the other.",
                vec![file.remove(span), file.insert(tags[outer_end].span.end, moved)],
            )
        }
        (None, Some(_)) => return Vec::new(),
    };
    vec![Fix { likelihood: fix.likelihood * button.fit, ..fix }]
}
