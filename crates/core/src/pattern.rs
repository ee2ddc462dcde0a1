/// A fixed regular expression, compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    /// A pattern is compiled only when its line first runs, which no other test may make it do.
    #[test]
    fn every_pattern_in_the_workspace_is_valid() {
        let (mut waiting, mut count) = (vec![PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))], 0);
        while let Some(path) = waiting.pop() {
            waiting.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            let code = std::fs::read_to_string(&path).unwrap_or_default();
            for found in crate::pattern!(r##"pattern!\(\s*r(?:#"(.*?)"#|"([^"]*)")"##).captures_iter(&code) {
                let parsed = regex::Regex::new(found.extract::<1>().1[0]);
                assert!(parsed.is_ok(), "{}: {parsed:?}", path.display());
                count += 1;
            }
        }
        assert!(count > 100);
    }
}
