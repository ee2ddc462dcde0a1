//! What a visitor would enter into a form.

use regex::Regex;
use sitemend_core::journey::{Action, By, Journey, Locator, Text, Upload};
use sitemend_core::scan::UPLOADS;
use sitemend_core::survey::{Control, Form};
use sitemend_web::words::{bare, pattern};

/// One for each field of a form, so that a request tells which value went where.
const WORDS: [&str; 8] = ["robin", "maple", "harbor", "violet", "cedar", "meadow", "amber", "willow"];
const PASSWORD: &str = "Plum-orchard-47!";
/// What `${unique}` could stand for.
const SAMPLE_UNIQUE: &str = "k3x9q2m7ab";

/// What the site's own journeys enter. They know the formats, the codes and the passwords.
#[derive(Default)]
pub struct Known {
    of_login: Vec<(Locator, Text)>,
    others: Vec<(Locator, Text)>,
}

#[derive(Clone)]
pub struct Entry {
    pub field: Control,
    pub action: Action,
}

impl Known {
    pub fn new(journeys: &[Journey], login: Option<&Journey>) -> Self {
        let fills = |journey: &Journey| -> Vec<_> {
            let fill = |action: &Action| match action {
                Action::Fill { target, value, .. } => Some((target.clone(), value.clone())),
                _ => None,
            };
            journey.steps.iter().filter_map(|step| fill(&step.action)).collect()
        };
        let of_login = login.map(fills).unwrap_or_default();
        let is_sound = |journey: &&Journey| sitemend_web::words::complaints(&journey.name) == 0;
        let is_login = |(target, _): &(Locator, Text)| of_login.iter().any(|(own, _)| own == target);
        Self {
            others: journeys.iter().filter(is_sound).flat_map(fills).filter(|fill| !is_login(fill)).collect(),
            of_login,
        }
    }

    fn value(&self, field: &Control, is_login: bool) -> Option<Text> {
        let is_for_field = |(target, value): &&(Locator, Text)| {
            let words = target.by.text().map(ToString::to_string).unwrap_or_default();
            let names_it = match target.by {
                By::Css(_) | By::XPath(_) => {
                    let last =
                        words.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).rfind(|word| !word.is_empty());
                    ["id", "name", "type"].iter().any(|key| Some(field.attribute(key)) == last)
                }
                _ => [&field.name, field.attribute("placeholder")]
                    .iter()
                    .any(|own| !own.is_empty() && bare(own) == bare(&words)),
            };
            names_it && !value.to_string().is_empty()
        };
        let pool = if is_login { &self.of_login } else { &self.others };
        pool.iter().find(is_for_field).map(|(_, value)| value.clone())
    }
}

/// Fields that already hold something keep it: the site chose that value, so it is a valid one.
pub fn entries(form: &Form, known: &Known, is_opened: bool) -> Vec<Entry> {
    let usable: Vec<&Control> = form.fields.iter().filter(|field| is_usable(field, is_opened)).collect();
    let count = |kinds: &[&str]| usable.iter().filter(|field| kinds.contains(&field.kind.as_str())).count();
    let is_login = count(&["password"]) == 1 && count(&["text", "email", "tel"]) <= 2;
    let mut entries: Vec<Entry> = Vec::new();
    for (index, field) in usable.iter().enumerate() {
        let target = field.handle.locator();
        let group = || {
            usable.iter().filter(|other| other.kind == field.kind && other.attribute("name") == field.attribute("name"))
        };
        let action = match field.kind.as_str() {
            "radio" | "checkbox" => {
                let is_first = group().next().is_some_and(|first| std::ptr::eq(*first, *field));
                let is_asked = field.has("required") || field.kind == "radio" || is_consent(field);
                (is_asked && is_first && group().all(|other| other.value.is_empty())).then_some(Action::Check(target))
            }
            "password" => {
                let value = known.value(field, is_login).filter(|_| is_login).unwrap_or(Text::literal(PASSWORD));
                Some(Action::Fill { target, value, fixed: true, appends: false })
            }
            _ if !field.value.trim().is_empty() => None,
            "select" => {
                let choice = field.options.iter().find(|option| !option.is_empty());
                choice.map(|option| Action::Select { target, options: vec![Text::literal(option)] })
            }
            "file" => Some(Action::Upload { target, files: vec![upload(field)] }),
            _ => {
                let repeats = pattern!(r"(?i-u)confirm|repeat|again|verify").is_match(&words_about(field));
                let earlier = entries.iter().rev().find(|other| repeats && other.field.kind == field.kind);
                let value = earlier.and_then(Entry::typed).cloned().or_else(|| known.value(field, is_login));
                value.or_else(|| made_up(field, index)).map(|value| Action::Fill {
                    target,
                    value,
                    fixed: false,
                    appends: false,
                })
            }
        };
        entries.extend(action.map(|action| Entry { field: (*field).clone(), action }));
    }
    entries
}

impl Entry {
    pub fn typed(&self) -> Option<&Text> {
        if let Action::Fill { value, .. } = &self.action { Some(value) } else { None }
    }
}

pub fn is_usable(field: &Control, is_opened: bool) -> bool {
    let is_in_sight = field.visible || is_opened && field.opener.is_some() && field.kind != "hidden";
    is_in_sight && !field.disabled && !field.has("readonly") && !matches!(field.kind.as_str(), "color" | "range")
}

fn is_consent(field: &Control) -> bool {
    pattern!(r"(?i-u)agree|accept|terms|consent|confirm").is_match(&words_about(field))
}

pub fn words_about(field: &Control) -> String {
    let keys = ["name", "id", "autocomplete", "placeholder"].map(|key| field.attribute(key));
    format!("{} {}", field.name, keys.join(" ")).to_lowercase().replace(['_', '-'], " ")
}

fn upload(field: &Control) -> Upload {
    let about = format!("{} {}", field.attribute("accept"), words_about(field));
    let about = if pattern!("image|jpe?g|photo|picture|avatar|logo").is_match(&about) { "png" } else { &about };
    let fits = |(name, _): &(&str, &[u8])| name.split_once('.').is_some_and(|(_, kind)| about.contains(kind));
    let (name, bytes) = UPLOADS.into_iter().find(fits).unwrap_or(UPLOADS[0]);
    Upload { name: name.to_owned(), bytes: bytes.into() }
}

/// The first value that suits what the field is called and meets its constraints.
fn made_up(field: &Control, index: usize) -> Option<Text> {
    let (about, word) = (words_about(field), WORDS[index % WORDS.len()]);
    let says = |words: &Regex| words.is_match(&about);
    let bound = || ["min", "max"].map(|key| field.attribute(key)).into_iter().find(|bound| !bound.is_empty());
    let suited = match field.kind.as_str() {
        "number" => return Some(Text::literal(number(field))),
        "date" | "time" | "datetime-local" | "month" | "week" => {
            let day = if says(pattern!("birth|dob")) { "1990-06-14".to_owned() } else { soon() };
            let usual = match field.kind.as_str() {
                "time" => "12:00".to_owned(),
                "month" => day[..7].to_owned(),
                "week" => format!("{}-W20", &day[..4]),
                "date" => day,
                _ => format!("{day}T12:00"),
            };
            let is_within = usual.as_str() >= field.attribute("min")
                && (!field.has("max") || usual.as_str() <= field.attribute("max"));
            return Some(Text::literal(bound().filter(|_| !is_within).unwrap_or(&usual)));
        }
        kind if kind == "email" || kind == "text" && says(pattern!("mail")) => {
            format!("{word}-${{unique}}@example.com")
        }
        kind if kind == "url" || says(pattern!(r"\b(url|website|homepage|link)\b")) => {
            format!("https://example.com/{word}")
        }
        kind if kind == "tel" || says(pattern!(r"phone|mobile|\btel\b")) => "2025550123".to_owned(),
        _ if says(pattern!(r"\bzip|post(al)? ?code")) => "10115".to_owned(),
        _ if says(pattern!(r"\bdate\b")) => soon(),
        _ if says(pattern!(r"amount|price|quantity|\b(qty|count|age|number|limit)\b")) => "21".to_owned(),
        "textarea" => format!("A few plain words about the {word} garden, written for form ${{unique}}."),
        _ if says(pattern!(r"(full|first|last|your|given|family|sur) ?name")) => format!("Robin {word}"),
        _ => format!("{word}${{unique}}"),
    };
    let example = field.attribute("placeholder").trim_start_matches("e.g.").trim().replace("${", "");
    let digits = (3..=16).map(|length| "1234567890123456"[..length].to_owned());
    let others =
        [word.to_owned(), word.repeat(4), word.repeat(24), example, word.to_uppercase(), "AB".into(), "7".into()];
    let mut choices = [suited].into_iter().chain(others).chain(digits);
    Text::parse(&choices.find(|value| fits(field, &value.replace("${unique}", SAMPLE_UNIQUE)))?).ok()
}

fn soon() -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(30 * 24)).to_string()[..10].to_owned()
}

fn number(field: &Control) -> String {
    let [least, most] = ["min", "max"].map(|key| field.attribute(key).parse::<f64>().ok());
    let usual = if field.has("step") {
        least.filter(|least| *least > 0.0).or(field.attribute("step").parse().ok())
    } else {
        None
    };
    usual.unwrap_or(2.0).max(least.unwrap_or(f64::MIN)).min(most.unwrap_or(f64::MAX)).to_string()
}

fn fits(field: &Control, value: &str) -> bool {
    let [least, most] = ["minlength", "maxlength"].map(|key| field.attribute(key).parse::<usize>().ok());
    let pattern = field.attributes.get("pattern").and_then(|pattern| Regex::new(&format!("^(?:{pattern})$")).ok());
    (least.unwrap_or(1)..=most.unwrap_or(usize::MAX)).contains(&value.chars().count())
        && pattern.is_none_or(|pattern| pattern.is_match(value))
}
