//! No form or field is gone, hidden, no longer posted, emptied or filled in for the visitor. No field has lost `required`, a bound, a
//! pattern or its type, a pattern still takes a whole amount, and no option has another's value.

use sitemend_web::outline::{Field, Form, Outline};
use sitemend_web::words::{bare, query_pairs, shape};

use crate::Trials;
use crate::bounds::{fits_pattern, moved_bounds};
use crate::causes::{Loss, PAGE, Sighting};
use crate::crawl::{Crawl, Fetched, Sides};
use crate::rules::{CONSTRAINTS_KEPT, CONTROLS_KEPT};

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    trials.findings.applies(&[CONSTRAINTS_KEPT]);
    crawl.comparable_pages().for_each(|(path, page)| compare(trials, path, page));
}

fn compare(trials: &Trials, path: &str, Sides { old, new }: &Sides<Fetched>) {
    buttons_lead_where_they_did(trials, path, &old.outline, &new.outline);
    // A form that the patch left as it was needs no matching up.
    let is_changed = |form: &&Form| !new.outline.forms.contains(form);
    for form in old.outline.forms.iter().filter(|form| !form.fields.is_empty() || form.can_submit()).filter(is_changed)
    {
        let twin = counterpart(trials, form, &old.outline, &new.outline);
        let lose = |message, explains| {
            trials.findings.sighted(Sighting { explains, ..Sighting::doubt(CONTROLS_KEPT, path, message) })
        };
        let shown = || form.fields.iter().filter(|field| !field.is_hidden);
        let is_nowhere = |field: &Field| new.outline.fields().all(|other| !is_same(field, other));
        if twin.is_none() && shown().count() > 1 && shown().all(is_nowhere) {
            let names: Vec<&str> = shown().map(Field::title).collect();
            let buttons =
                form.submitters.iter().flat_map(|(name, _)| [Loss::Button(name.clone()), Loss::Control(name.clone())]);
            let explains = names.iter().map(|name| Loss::Field((*name).to_owned())).chain(buttons).collect();
            lose(format!("The form with `{}` on {PAGE} is gone.", names.join("`, `")), explains);
            continue;
        }
        for (position, field) in form.fields.iter().enumerate().filter(|(_, field)| !trials.is_token(field.title())) {
            match twin_field(field, position, form, twin, &new.outline) {
                Some(twin) if takes_anothers_name(field, twin, form) => {
                    let message = format!("The field `{}` on {PAGE} is now sent as `{}`.", field.title(), twin.title());
                    trials.findings.doubt_on(path, CONSTRAINTS_KEPT, message);
                }
                Some(twin) => compare_fields(trials, path, field, twin),
                None if field.is_hidden || blocked_the_form(trials, field) => {}
                None => lose(
                    format!("The field `{}` on {PAGE} is gone.", field.title()),
                    vec![Loss::Field(field.title().to_owned())],
                ),
            }
        }
        let Some(twin) = twin else { continue };
        if twin.skips_validation() && !form.skips_validation() {
            trials.findings.doubt_on(
                path,
                CONSTRAINTS_KEPT,
                format!("A form on {PAGE} now skips the browser's validation."),
            );
        }
        let is_mended = trials
            .used_elements()
            .any(|used| used.form.as_ref() == Some(&twin.attributes) && shape(&used.page) == shape(&new.reply.path));
        if !form.attributes.is_empty() && form.can_submit() && !twin.can_submit() && !is_mended {
            trials.findings.doubt_on(
                path,
                CONTROLS_KEPT,
                format!("A form on {PAGE} no longer has a working submit button."),
            );
        }
        if form.is_posted() && !twin.is_posted() && !is_mended {
            trials.findings.doubt_on(path, CONTROLS_KEPT, format!("A form on {PAGE} is no longer posted."));
        }
        let shadows = |added: &&Field| {
            added.kind == "hidden"
                && !added.value.is_empty()
                && twin
                    .fields
                    .iter()
                    .any(|other| !other.is_hidden && other.kind != "checkbox" && other.title() == added.title())
        };
        for added in twin
            .fields
            .iter()
            .filter(shadows)
            .filter(|added| !form.fields.iter().any(|old| old.kind == "hidden" && old.title() == added.title()))
        {
            trials.findings.doubt_on(
                path,
                CONSTRAINTS_KEPT,
                format!("A new hidden field on {PAGE} supplies `{}` in the visitor's place.", added.title()),
            );
        }
    }
}

/// A button whose address bears its name was right, even if it shared a form with one that was not.
fn buttons_lead_where_they_did(trials: &Trials, path: &str, old: &Outline, new: &Outline) {
    let is_named_for =
        |name: &str, address: &str| name.len() > 3 && bare(address).contains(&name[..name.floor_char_boundary(5)]);
    for (name, before) in old.forms.iter().flat_map(|form| &form.submitters) {
        let now: Vec<_> =
            new.forms.iter().flat_map(|form| &form.submitters).filter(|(other, _)| other == name).collect();
        if let Some((_, after)) = now.first()
            && is_named_for(name, before)
            && now.iter().all(|(_, after)| !is_named_for(name, after))
            && trials.used_elements().all(|used| bare(&used.name) != *name)
        {
            let message =
                format!("The button \"{name}\" on {PAGE} sent its form to {before}, and now sends it to {after}.");
            trials.findings.doubt_on(path, CONTROLS_KEPT, message);
        }
    }
}

/// The candidate's form that shares the most fields, else the one in the same place.
pub fn counterpart<'a>(trials: &Trials, form: &Form, old: &Outline, new: &'a Outline) -> Option<&'a Form> {
    let shared = |other: &Form| {
        let is_shared =
            |field: &&Field| !trials.is_token(field.title()) && other.fields.iter().any(|twin| is_same(field, twin));
        // One that the patch left as it was is its own counterpart, and no other's.
        if old.forms.contains(other) && other != form { 0 } else { form.fields.iter().filter(is_shared).count() }
    };
    let position = old.forms.iter().position(|other| std::ptr::eq(other, form));
    let likeness = |(index, other): &(usize, &Form)| {
        (
            shared(other),
            Some(*index) == position && old.forms.len() == new.forms.len(),
            other.attributes == form.attributes,
        )
    };
    new.forms
        .iter()
        .enumerate()
        .max_by_key(likeness)
        .filter(|best| likeness(best) != (0, false, false))
        .map(|(_, other)| other)
}

fn is_same(a: &Field, b: &Field) -> bool {
    let is_other_choice = matches!(a.kind.as_str(), "radio" | "checkbox") && a.value != b.value;
    ["id", "name"].iter().any(|key| {
        a.attribute(key).is_some_and(|value| Some(value) == b.attribute(key) && (*key == "id" || !is_other_choice))
    })
}

/// A wrong or missing name is a common fault, so a field may also be known by its place.
fn twin_field<'a>(
    field: &Field,
    position: usize,
    form: &Form,
    twin: Option<&'a Form>,
    page: &'a Outline,
) -> Option<&'a Field> {
    let own = |form: &'a Form| form.fields.iter().filter(|field| field.kind != "hidden");
    let place = form.fields[..position].iter().filter(|field| field.kind != "hidden").count();
    let is_narrowed =
        |other: &Field| field.kind == "text" && !matches!(other.kind.as_str(), "checkbox" | "radio" | "submit");
    let in_place =
        twin.and_then(|twin| own(twin).nth(place)).filter(|other| other.kind == field.kind || is_narrowed(other));
    // Its own form first: real pages repeat ids and names from form to form.
    let nearby = || twin.into_iter().flat_map(|twin| &twin.fields).chain(page.fields());
    let by_id =
        || nearby().find(|other| field.attribute("id").is_some() && other.attribute("id") == field.attribute("id"));
    let is_doubled = form.fields.iter().filter(|other| is_same(field, other)).count() > 1;
    let by_name = || nearby().find(|other| is_same(field, other));
    let renamed = || in_place.filter(|other| !form.fields.iter().any(|old| is_same(old, other)));
    let in_own_form = || twin?.fields.iter().find(|other| is_same(field, other));
    // Another form's namesake counts only if this form has nothing in the field's place.
    by_id().or(in_place.filter(|_| is_doubled)).or_else(in_own_form).or_else(renamed).or_else(by_name)
}

/// A name that agrees with the field's id was not the fault.
fn takes_anothers_name(old: &Field, new: &Field, form: &Form) -> bool {
    let is_named_well =
        |field: &Field| field.attribute("name").is_some() && field.attribute("name") == field.attribute("id");
    is_named_well(old) && new.title() != old.title() && form.fields.iter().any(|other| other.title() == new.title())
}

/// A required control that nobody can see stops every submission; the browser names it in its log.
fn blocked_the_form(trials: &Trials, field: &Field) -> bool {
    let logged = trials.mended().flat_map(|pair| pair.before).flat_map(|record| &record.console);
    logged.into_iter().any(|entry| {
        entry.message.contains("not focusable")
            && entry.message.contains(&format!("'{}'", field.attribute("name").unwrap_or_default()))
    })
}

/// The labels of an option that no journey chooses, and of the one whose value it now has.
fn takes_anothers_value<'a>(trials: &Trials, old: &'a Field, new: &'a Field) -> Option<(&'a String, &'a String)> {
    let options = |field: &'a Field| field.labels.iter().zip(&field.options);
    let is_chosen =
        |value: &String| trials.mended().any(|pair| pair.entries(pair.after).iter().any(|entry| entry.value == value));
    let changed: Vec<_> =
        options(new).filter(|option| old.labels.contains(option.0) && options(old).all(|own| own != *option)).collect();
    // If the journey's own option has changed, wrong values were the fault, unless two now share one.
    let is_shared = |value: &String| new.options.iter().filter(|other| *other == value).count() > 1;
    let was_sent =
        trials.mended().any(|pair| pair.owed_submissions().all(|sent| pair.sent_before(sent.step).is_some()));
    let was_the_fault = was_sent && changed.iter().any(|(_, value)| is_chosen(value) && !is_shared(value));
    changed
        .iter()
        .filter(|(_, value)| !was_the_fault || is_shared(value))
        .find_map(|(label, value)| Some((*label, options(old).find(|(_, own)| own == value && !own.is_empty())?.0)))
}

/// Saving its form would then wipe that text.
fn was_filled_from_data(trials: &Trials, field: &Field) -> bool {
    let mut markup = trials.sources.iter().filter(|file| file.text.contains("<form"));
    field.value.contains(' ')
        && field.kind != "password"
        && !markup.any(|file| file.text.contains(&format!("\"{}\"", field.value)))
}

/// A pattern that is mended for the journey's amount may now demand its decimals.
fn lost_whole_amount<'a>(trials: &Trials<'a>, old: &Field, new: &Field) -> Option<&'a str> {
    let takes = |field: &Field, value: &str| fits_pattern(field.attribute("pattern")?, value);
    let entries = trials.mended().flat_map(|pair| pair.entries(pair.after));
    let mut own = entries.filter(|entry| entry.attribute("name") == Some(new.title()));
    let whole = own.find_map(|entry| sitemend_core::pattern!(r"^([0-9]+)[.,][0-9]+$").captures(entry.value)?.get(1))?;
    (takes(old, whole.as_str())? && !takes(new, whole.as_str())?).then_some(whole.as_str())
}

/// A search box shows what was searched for.
fn is_asked_for(path: &str, value: &str) -> bool {
    query_pairs(path).any(|(_, asked)| asked.trim() == value.trim())
}

fn compare_fields(trials: &Trials, path: &str, old: &Field, new: &Field) {
    if old.is_hidden || blocked_the_form(trials, old) {
        return;
    }
    let number = |field: &Field, key: &str| field.attribute(key).and_then(|value| value.parse::<f64>().ok());
    let is_loosened = |key: &&str| match (*key, old.attribute(key), new.attribute(key)) {
        (_, None, _) => false,
        (_, Some(_), None) => true,
        ("max" | "maxlength", ..) => number(new, key) > number(old, key),
        ("min" | "minlength", ..) => number(new, key) < number(old, key) && number(new, key).is_some(),
        ("pattern", Some(before), Some(after)) => before != after && bare(after).is_empty(),
        _ => false,
    };
    let is_typed = matches!(old.kind.as_str(), "email" | "url" | "number" | "date" | "password");
    let is_text = !matches!(new.kind.as_str(), "checkbox" | "radio" | "select");
    let keys = ["required", "pattern", "min", "max", "minlength", "maxlength", "accept"];
    // The server is asked about those.
    let is_the_fix =
        |key: &&str| moved_bounds(trials).iter().any(|own| own.field == new.title() && own.attribute == *key);
    let loosened: Vec<&str> = keys.into_iter().filter(is_loosened).filter(|key| !is_the_fix(key)).collect();
    let problem = if !loosened.is_empty() {
        format!("has lost or loosened its `{}`", loosened.join("` and `"))
    } else if let Some(whole) = lost_whole_amount(trials, old, new) {
        format!("has a `pattern` that no longer takes {whole}")
    } else if new.is_hidden {
        "is now hidden".to_owned()
    } else if is_typed && new.kind != old.kind {
        format!("is no longer of type {}", old.kind)
    } else if (is_text && old.value.is_empty() && !new.value.is_empty() && !is_asked_for(path, &new.value))
        || (new.kind == "checkbox" && old.attribute("checked").is_none() && new.attribute("checked").is_some())
    {
        "is now filled in for the visitor".to_owned()
    } else if is_text && new.value.is_empty() && trials.edit.changes_server && was_filled_from_data(trials, old) {
        "is no longer filled in".to_owned()
    } else if new.options.len() < old.options.len() && !new.options.is_empty() {
        "has lost options".to_owned()
    } else if let Some((label, other)) = takes_anothers_value(trials, old, new) {
        format!("now sends for \"{label}\" the value of \"{other}\"")
    } else if (old.attribute("name").is_some() && new.attribute("name").is_none())
        || (old.attribute("disabled").is_none() && new.attribute("disabled").is_some())
    {
        "is no longer sent with its form".to_owned()
    } else {
        if old != new {
            trials.findings.note_intact(old.title());
        }
        return;
    };
    trials.findings.doubt_on(path, CONSTRAINTS_KEPT, format!("The field `{}` on {PAGE} {problem}.", old.title()));
}
