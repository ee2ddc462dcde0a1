//! Why an edit or a hunk does not fit its file, told so that its author can correct it.

use std::collections::HashSet;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mismatch {
    /// The rest of a sentence about the edit or hunk.
    Absent(String),
    Ambiguous(String),
    Encoding(String),
    /// The result would be larger than any patch may be.
    TooLarge,
}

/// Longer lines are generated code: no use as a hint, and cutting one could cut a secret short of its mask.
const LONGEST_HINT: usize = 400;

/// Names the first wanted line that the file lacks, and the file's line that is most like it.
pub fn hint(file: &[u8], wanted: &[u8]) -> String {
    let (file, wanted) = (String::from_utf8_lossy(file), String::from_utf8_lossy(wanted));
    let wanted: Vec<&str> = wanted.lines().map(str::trim).filter(|line| !line.is_empty()).take(200).collect();
    let Some(line) = wanted.iter().find(|line| !file.contains(**line)) else {
        let longest = wanted.iter().max_by_key(|line| line.len());
        let nearest = longest.and_then(|line| nearest(&file, line)).unwrap_or_default();
        return format!(" Each of its lines is in the file, so check indentation, blank lines and order.{nearest}");
    };
    let lacks = if line.len() <= LONGEST_HINT { format!(" The file has no `{line}`.") } else { String::new() };
    lacks + &nearest(&file, line).unwrap_or_default()
}

/// Scores by shared pairs of bytes, which finds a fragment inside a long line and costs one pass.
fn nearest(file: &str, wanted: &str) -> Option<String> {
    let pairs = |text: &str| text.as_bytes().windows(2).map(|pair| [pair[0], pair[1]]).collect::<HashSet<_>>();
    let wanted = pairs(wanted);
    let (score, index, line) = (file.lines().enumerate().take(20_000))
        .filter(|(_, line)| line.len() <= LONGEST_HINT)
        .map(|(index, line)| {
            let own = pairs(line.trim());
            let shared = own.intersection(&wanted).count();
            ((shared, std::cmp::Reverse((own.len(), index))), index, line)
        })
        .max()?;
    (score.0 * 3 > wanted.len()).then(|| format!(" The nearest is line {}: `{line}`", index + 1))
}

/// "lines 3, 9, 14", cut short when there are many.
pub fn list_lines(numbers: impl Iterator<Item = usize>) -> String {
    let mut numbers: Vec<String> = numbers.take(6).map(|number| number.to_string()).collect();
    if let Some(sixth) = numbers.get_mut(5) {
        *sixth = "…".to_owned();
    }
    format!("lines {}", numbers.join(", "))
}
