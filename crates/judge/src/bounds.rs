//! The constraints of a field that kept the baseline's browser from sending a journey's value.

use serde::{Deserialize, Serialize};
use sitemend_core::evidence::Element;

use crate::Trials;

/// One that the patch changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MovedBound {
    pub field: String,
    pub attribute: String,
    /// Empty for a `pattern` that is gone.
    pub value: String,
}

pub fn moved_bounds(trials: &Trials) -> Vec<MovedBound> {
    let mut moved = Vec::new();
    for (pair, entry) in
        trials.mended().flat_map(|pair| pair.entries(pair.after).into_iter().map(move |own| (pair, own)))
    {
        let old = pair.before.get(entry.step).and_then(|record| record.element.as_ref());
        let Some((old, field)) = old.filter(|old| refuses(old, entry.value)).zip(entry.attribute("name")) else {
            continue;
        };
        // Only a server can show that the new bound is right.
        if !pair.owed_submissions().any(|sent| entry.is_in(sent.exchange)) {
            continue;
        }
        for attribute in ["min", "max", "minlength", "maxlength", "pattern"] {
            let (was, is) = (old.attributes.get(attribute), entry.attribute(attribute).unwrap_or_default());
            let is_allowed = if attribute == "pattern" { is.is_empty() } else { is.parse::<f64>().is_ok() };
            let bound = MovedBound { field: field.to_owned(), attribute: attribute.to_owned(), value: is.to_owned() };
            moved.extend((was.is_some_and(|was| was != is) && is_allowed).then_some(bound));
        }
    }
    moved
}

/// As a browser would. `None` for a pattern that cannot be read here.
pub fn fits_pattern(pattern: &str, value: &str) -> Option<bool> {
    Some(regex::Regex::new(&format!("^(?:{pattern})$")).ok()?.is_match(value))
}

fn refuses(control: &Element, value: &str) -> bool {
    let attribute = |name: &str| control.attributes.get(name).map(String::as_str);
    let bound = |name: &str| attribute(name)?.parse::<f64>().ok();
    let is_outside = |size: f64, least, most| {
        bound(least).is_some_and(|own| size < own) || bound(most).is_some_and(|own| size > own)
    };
    let is_off_step = |number: f64| {
        let steps = (number - bound("min").unwrap_or(0.0)) / bound("step").unwrap_or(1.0);
        attribute("step") != Some("any") && (steps - steps.round()).abs() > 1e-6
    };
    let number = value.parse::<f64>().ok().filter(|_| attribute("type") == Some("number"));
    number.is_some_and(|number| is_outside(number, "min", "max") || is_off_step(number))
        || is_outside(value.chars().count() as f64, "minlength", "maxlength")
        || attribute("pattern").and_then(|pattern| fits_pattern(pattern, value)) == Some(false)
}

#[cfg(test)]
mod tests {
    use super::{Element, refuses};

    #[test]
    fn a_value_is_refused_by_its_range_step_length_or_pattern() {
        let control = |attributes: &str| {
            let pairs = attributes.split(' ').filter_map(|pair| pair.split_once('='));
            Element {
                attributes: pairs.map(|(name, value)| (name.into(), value.into())).collect(),
                ..Element::default()
            }
        };
        for attributes in ["type=number min=1", "type=number step=any max=2", "maxlength=2", r"pattern=\d+"] {
            assert!(refuses(&control(attributes), "2.5"), "{attributes}");
        }
        assert!(!refuses(&control("type=number min=0.5 step=0.5 max=9 maxlength=3"), "2.5"));
    }
}
