//! A model sees masks in place of secrets, so its edits may hold them too.

use sitemend_core::manifest::SourceFile;
use sitemend_core::patch::{Edit, Occurrence};
use sitemend_core::redact::{MASK, Redactor};

/// The edits to the file as it is that do what `edit` does to the file as it was shown. Masks must stay, in their order.
pub fn unmask(edit: Edit, sources: &[SourceFile], redactor: &Redactor) -> Result<Vec<Edit>, String> {
    let (find, replace) = (edit.find.replace("\r\n", "\n"), edit.replace.replace("\r\n", "\n"));
    let masks = find.matches(MASK).count();
    if masks != replace.matches(MASK).count() {
        return Err(format!("an edit adds or removes {MASK}, which stands for a secret; keep each as it is"));
    }
    let path = edit.file.trim_start_matches("./");
    let source = sources.iter().find(|source| source.path == path && !super::is_withheld(path, &source.text));
    let Some(source) = source.filter(|_| masks > 0) else { return Ok(vec![edit]) };
    let text = source.text.replace("\r\n", "\n");
    let (shown, secrets) = (redactor.text(&text), redactor.ranges(&text));
    let real = |offset: usize| {
        let is_passed = |at: usize, secret: &std::ops::Range<usize>| at >= secret.start + MASK.len();
        secrets
            .iter()
            .fold(offset, |at, secret| if is_passed(at, secret) { at + secret.len() - MASK.len() } else { at })
    };
    let mut starts: Vec<usize> = shown.match_indices(&find).map(|(start, _)| start).collect();
    match edit.occurrence {
        Occurrence::Nth(nth) => starts = Vec::from_iter(starts.get(nth.wrapping_sub(1)).copied()),
        Occurrence::Only if starts.len() > 1 => {
            return Err(format!("an edit matches {} places in {path}; give more text, or `occurrence`", starts.len()));
        }
        Occurrence::Only | Occurrence::All => {}
    }
    let unmasked = |start: &usize| {
        let place = real(*start)..real(start + find.len());
        let inside = secrets.iter().filter(|secret| place.start <= secret.start && secret.end <= place.end);
        let values: Vec<&str> = inside.map(|secret| &text[secret.clone()]).chain([""]).collect();
        let own = text.get(place.clone()).filter(|_| values.len() == masks + 1)?;
        let nth = text.match_indices(own).position(|(at, _)| at == place.start)? + 1;
        let replace = replace.split(MASK).zip(values).flat_map(|(between, value)| [between, value]).collect();
        Some(Edit { find: own.to_owned(), replace, occurrence: Occurrence::Nth(nth), ..edit.clone() })
    };
    // From the end, so that no edit changes the count of another.
    let edits: Option<Vec<Edit>> = starts.iter().rev().map(unmasked).collect();
    Ok(edits.filter(|edits| !edits.is_empty()).unwrap_or_else(|| vec![edit.clone()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unmasked(find: &str, replace: &str, occurrence: Occurrence) -> Result<Vec<(String, String)>, String> {
        let text = "a(password='one', to='/x')\r\na(password='a-much-longer-one', to='/x')\r\n".to_owned();
        let edit = Edit { file: "a.py".into(), find: find.into(), replace: replace.into(), occurrence };
        let edits = unmask(edit, &[SourceFile { path: "a.py".into(), text }], &Redactor::by_syntax())?;
        Ok(edits.into_iter().map(|edit| (edit.find, edit.replace)).collect())
    }

    #[test]
    fn an_edit_across_a_mask_keeps_the_secret_that_stands_there() {
        let (find, replace) = ("'[redacted]', to='/x'", "'[redacted]', to='/y'");
        let with = |secret: &str| (find.replace(MASK, secret), replace.replace(MASK, secret));
        assert_eq!(unmasked(find, replace, Occurrence::Nth(2)), Ok(vec![with("a-much-longer-one")]));
        assert_eq!(unmasked(find, replace, Occurrence::All), Ok(vec![with("a-much-longer-one"), with("one")]));
        assert!(unmasked(find, replace, Occurrence::Only).unwrap_err().contains("matches 2 places"));
        assert!(unmasked(find, "[redacted][redacted]", Occurrence::All).unwrap_err().contains("adds or removes"));
    }
}
