//! How alike two names are.

/// The lower-case words of a name, path or label: `sendMessage`, `/send-message` and `Send message` give the same.
pub fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars().take(200) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    let is_telling =
        |word: &&str| !matches!(*word, "html" | "htm" | "php" | "the" | "a" | "to" | "us" | "our" | "your");
    spaced.to_lowercase().split_whitespace().filter(is_telling).map(str::to_owned).collect()
}

/// From 0 to 1. A typo or a change of case or separators scores about 0.8 or more, a shared word about 0.5 or more.
pub fn likeness(a: &str, b: &str) -> f64 {
    let (a, b) = (words(a), words(b));
    if a.is_empty() || b.is_empty() {
        return 0.0;
    }
    let shared = a.iter().filter(|word| b.iter().any(|other| spelling(word, other) >= 0.7)).count().min(b.len()) as f64;
    let overlap = 0.45 * shared / a.len().min(b.len()) as f64 + 0.4 * shared / a.len().max(b.len()) as f64;
    spelling(&a.concat(), &b.concat()).max(overlap)
}

fn spelling(a: &str, b: &str) -> f64 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let abbreviates = short.len() >= 3
        && (long.starts_with(short.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(short))
            || long.ends_with(short));
    let by_edits = match short.len() * 2 >= long.len() {
        true => 1.0 - strsim::osa_distance(a, b) as f64 / long.chars().count() as f64,
        false => 0.0,
    };
    // Unrelated words share a third of their letters by chance.
    if abbreviates {
        by_edits.max(0.7)
    } else if by_edits >= 0.5 {
        by_edits
    } else {
        0.0
    }
}

/// The candidates at least `least` like `name`, best first and each once.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>, least: f64) -> Vec<(f64, &'a str)> {
    let distinct: std::collections::BTreeSet<&str> = candidates.into_iter().filter(|other| *other != name).collect();
    let mut found: Vec<_> = distinct.into_iter().map(|other| (likeness(name, other), other)).collect();
    found.retain(|(score, _)| *score >= least);
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
}
