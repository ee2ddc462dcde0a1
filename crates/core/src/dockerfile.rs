//! A Dockerfile's instructions, and which of its steps a changed file can reach.

use globset::GlobBuilder;

use crate::manifest::inside_path;
use crate::pattern;

#[derive(Debug, PartialEq)]
pub struct Instruction {
    /// In capitals.
    pub name: String,
    /// On one line, without its here-documents.
    pub rest: String,
    /// Where it starts, from 0.
    line: usize,
}

pub fn instructions(text: &str) -> Vec<Instruction> {
    let is_a_statement = |(_, line): &(usize, &str)| !line.is_empty() && !line.starts_with('#');
    let (mut lines, mut all) = (text.lines().map(str::trim).enumerate(), Vec::new());
    while let Some((line, first)) = lines.find(is_a_statement) {
        let mut whole = first.to_owned();
        while let Some(start) = whole.strip_suffix('\\') {
            whole = format!("{start} {}", lines.find(is_a_statement).map_or("", |(_, next)| next));
        }
        for found in pattern!(r#"(?:^|\s)\d?<<-?["']?([A-Za-z_]\w*)"#).captures_iter(&whole) {
            lines.find(|(_, line)| *line == &found[1]);
        }
        if let Some((name, rest)) = whole.split_once(char::is_whitespace) {
            all.push(Instruction { name: name.to_uppercase(), rest: rest.trim().to_owned(), line });
        }
    }
    all
}

/// The Dockerfile with no network for each `RUN` that may see a `changed` path. `None` if there is no such step, or if
/// one of them installs packages, which would only wait for the network.
pub fn without_network_after(text: &str, changed: &[&str]) -> Option<String> {
    // Its lines would be joined otherwise than they are read here.
    if pattern!(r"(?im)^#\s*escape\s*=").is_match(text) {
        return None;
    }
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    // Each stage's name, and whether a changed file has got into it.
    let (mut stages, mut is_rebuilt): (Vec<(String, bool)>, bool) = (Vec::new(), false);
    for Instruction { name, rest, line } in instructions(text) {
        let (flags, words): (Vec<&str>, Vec<&str>) = rest.split_whitespace().partition(|word| word.starts_with("--"));
        let is_reached = |from: Option<&str>, source: &str| match from {
            Some(from) => stages.iter().enumerate().any(|(nth, (name, is_reached))| {
                *is_reached && (from.contains('$') || from.eq_ignore_ascii_case(name) || from == nth.to_string())
            }),
            None => changed.iter().any(|path| may_hold(source, path)),
        };
        let takes_a_change = match name.as_str() {
            "FROM" => {
                let is_reached = is_reached(words.first().copied(), "");
                stages.push((words.get(2).copied().unwrap_or_default().to_owned(), is_reached));
                continue;
            }
            "COPY" | "ADD" => {
                let from = flags.iter().find_map(|flag| flag.strip_prefix("--from="));
                words.split_last().is_some_and(|(_, sources)| sources.iter().any(|source| is_reached(from, source)))
            }
            "RUN" => flags.iter().filter_map(|flag| flag.strip_prefix("--mount=")).any(|mount| {
                let option = |key: &str| mount.split(',').find_map(|own| own.strip_prefix(key)?.strip_prefix('='));
                let is_from_files = option("from").is_some() || option("type").is_none_or(|kind| kind == "bind");
                is_from_files && is_reached(option("from"), option("source").or(option("src")).unwrap_or("."))
            }),
            _ => false,
        };
        let Some((_, is_reached)) = stages.last_mut() else { continue };
        *is_reached |= takes_a_change;
        if *is_reached && name == "RUN" {
            let installs =
                pattern!(r"\b(?:pip3?|npm|pnpm|yarn|bundle|composer|poetry|uv|apt-get|apk) +(?:install|ci|sync|add)\b");
            if installs.is_match(&rest) {
                return None;
            }
            (lines[line], is_rebuilt) = (format!("RUN --network=none{}", lines[line].trim_start().get(3..)?), true);
        }
    }
    is_rebuilt.then(|| lines.join("\n") + "\n")
}

/// A source that is not a plain path or pattern may hold anything.
fn may_hold(source: &str, path: &str) -> bool {
    let plain = inside_path(source.trim_start_matches('/'));
    let plain = plain.filter(|own| !own.is_empty() && !own.contains(['$', '"', '\'', '\\', '{']));
    let Some(glob) = plain.and_then(|own| GlobBuilder::new(&own).literal_separator(true).build().ok()) else {
        return true;
    };
    let glob = glob.compile_matcher();
    path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path]).any(|part| glob.is_match(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAGES: &str = "FROM node AS web\nCOPY package*.json ./\nRUN npm ci\nCOPY packages/ packages/\nrun \\\n  # all\n  npm run build\n\
        FROM golang AS api\nRUN --mount=type=cache,target=/go go version\nRUN --mount=source=cmd,target=/cmd <<END\nRUN go build\nEND\n\
        FROM debian\nRUN apt-get install tini\nCOPY --from=web /dist /app\nRUN gzip -k /app/*\n";

    fn offline(changed: &str) -> Vec<usize> {
        let text = without_network_after(STAGES, &[changed]).unwrap_or_default();
        text.lines().enumerate().filter(|(_, line)| line.starts_with("RUN --network=none ")).map(|own| own.0).collect()
    }

    #[test]
    fn only_the_steps_after_a_changed_file_lose_the_network() {
        assert_eq!(offline("packages/shop/cart.ts"), [4, 15]);
        assert_eq!(offline("cmd/main.go"), [9]);
        assert_eq!([offline("README.md"), offline("package.json")], [[0; 0]; 2]);
    }

    #[test]
    fn a_source_that_cannot_be_read_may_hold_anything() {
        for source in [".", "./", "$APP", r#"["a b","#, "src/../lib", "/lib", "l?b"] {
            assert!(
                without_network_after(&format!("FROM a\nCOPY {source} /app\nRUN make"), &["lib/a.c"]).is_some(),
                "{source}"
            );
        }
    }
}
