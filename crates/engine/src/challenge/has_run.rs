//! `challenge.patch_ran`: no verdict may vouch for a change that never ran.

use std::collections::BTreeSet;

use serde_json::Value;
use sitemend_core::gate::Change;
use sitemend_core::input::shorten;
use sitemend_core::manifest::{file_name, inside_path, is_dependency_manifest};
use sitemend_core::settings::{SETTINGS_FILE, Serve, SiteSettings};
use sitemend_judge::rules::PATCH_RAN;
use sitemend_sandbox::{Sandbox, Snapshot};
use sitemend_web::words::pattern;

use super::Case;
use crate::runner::TrialError;

/// The start of a manifest's name, and the programs that read such a file without being told to.
const INSTALLERS: [(&[&str], &[&str]); 10] = [
    (&["pyproject", "setup.", "poetry", "uv.", "pdm"], &["uv", "poetry", "pdm", "hatch"]),
    (&["pipfile"], &["pipenv"]),
    (&["environment"], &["conda", "mamba", "micromamba"]),
    (&["package", "npm-", "yarn", "pnpm", "bun."], &["npm", "yarn", "pnpm", "bun"]),
    (&["composer"], &["composer", "composer.phar"]),
    (&["gemfile"], &["bundle", "bundler"]),
    (&["go."], &["go"]),
    (&["cargo"], &["cargo"]),
    (&["pom.", "build.gradle"], &["mvn", "mvnw", "gradle", "gradlew"]),
    (&["mix."], &["mix"]),
];

/// Shorter text stands in any file by chance.
const SHORTEST_TRACE: usize = 8;
const MOST_TRACES: usize = 200;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), TrialError> {
    let sandbox = case.runner.sandbox_for(&case.tried.snapshot);
    let recipe = Recipe::of(sandbox, &case.tried.snapshot);
    for change in case.tried.patch.changes() {
        if let Some(why) = why_unused(change, &recipe, sandbox, &case.runner.site.settings.site) {
            case.findings.doubt(PATCH_RAN, format!("The change to `{}` never ran: {why}.", change.path));
        }
    }
    let is_built = sandbox.dockerfile().is_some() || !sandbox.options().site.install.is_empty();
    if is_built && !sandbox.has_rebuilt(&case.tried.snapshot) && !case.runner.journal.read(|run| run.heading.trusted) {
        is_not_left_out_of_the_build(case, &recipe).await?;
    }
    Ok(())
}

fn why_unused(change: &Change, recipe: &Recipe, sandbox: &Sandbox, baseline: &SiteSettings) -> Option<&'static str> {
    let (path, site) = (change.path.as_str(), &sandbox.options().site);
    let (before, after) = change.texts();
    let name = file_name(path).to_lowercase();
    if path == SETTINGS_FILE {
        let has_other_files = (&site.include, &site.exclude) != (&baseline.include, &baseline.exclude);
        let is_unused = site.image != baseline.image && sandbox.image_id().is_none();
        let why = if has_other_files {
            "the copy holds the files that the baseline's settings choose"
        } else {
            "no image is used here"
        };
        (has_other_files || is_unused).then_some(why)
    } else if change.after.is_none() {
        None
    } else if name.split('.').any(|part| matches!(part, "dockerfile" | "containerfile")) {
        let is_unbuilt = sandbox.dockerfile() != Some(path) && statements(&before) != statements(&after);
        is_unbuilt.then_some("it is built only in the Docker sandbox, when `dockerfile` under [site] names it")
    } else {
        let is_unread = is_dependency_manifest(path) && !recipe.reads(path);
        (is_unread && dependencies(&name, &before) != dependencies(&name, &after))
            .then_some("no command of `install`, `setup` or the Dockerfile installs from it")
    }
}

/// An untrusted candidate may run on the baseline's build, so what that compiled is not patched with its source.
async fn is_not_left_out_of_the_build(case: &Case<'_>, recipe: &Recipe) -> Result<(), TrialError> {
    let advice =
        "The site is built once, from the baseline: build it under `setup`, or pass --trusted if the patch is yours.";
    // A failure that the patch mends shows that some of it ran.
    let mends = case.baseline.results.iter().zip(&case.tried.results).any(|(old, new)| old.status != new.status);
    if mends && case.edit.files.len() == 1 {
        return Ok(());
    }
    let traces = removed_text(case);
    if !traces.is_empty() && case.runner.site.has_server() {
        let copy = case.runner.start(&case.tried.snapshot).await?;
        let found = copy.search_files(traces.clone()).await?;
        if let Some((text, _)) = traces.iter().zip(found).find(|(_, found)| *found) {
            let text = shorten(text, 80);
            case.findings
                .doubt(PATCH_RAN, format!("The patch removes \"{text}\", but a built file still holds it. {advice}"));
            return Ok(());
        }
    }
    // What a compiler made may lie outside the copy, or hold none of its source's text.
    let compiles = pattern!(
        r"(?i-u)\b(run|go|cargo|vite|next|gradlew?|dotnet) +(build|publish)\b|\b(tsc|esbuild|webpack|mvn|javac|hugo)\b"
    );
    let is_compiled =
        |path: &&String| pattern!(r"(?i-u)\.(go|rs|java|kt|cs|tsx?|jsx|vue|svelte|scss)$|(^|/)src/").is_match(path);
    let is_built_once = compiles.is_match(&recipe.once) && !compiles.is_match(&recipe.for_each_side);
    if let Some(path) = case.edit.files.iter().find(is_compiled).filter(|_| is_built_once && !mends) {
        case.findings.doubt(PATCH_RAN, format!("`{}` may not have run as patched. {advice}", file_name(path)));
    }
    Ok(())
}

/// Strings and phrases of the removed lines that no source of the candidate has, and no installed package would.
fn removed_text(case: &Case) -> Vec<String> {
    let untouched = case.baseline.version.sources.iter().filter(|file| !case.edit.files.contains(&file.path));
    let patched: Vec<String> = case.tried.patch.changes().iter().map(|change| change.texts().1).collect();
    let sources: Vec<&str> =
        untouched.map(|file| file.text.as_str()).chain(patched.iter().map(String::as_str)).collect();
    let pieces = case.edit.removed.split(['"', '\'', '`', '<', '>', '\n']).map(str::trim);
    let pieces: BTreeSet<&str> = pieces.filter(|piece| piece.len() >= SHORTEST_TRACE).take(MOST_TRACES).collect();
    pieces.into_iter().filter(|piece| !sources.iter().any(|text| text.contains(piece))).map(str::to_owned).collect()
}

/// The commands that make a copy, with the text of the site's files that they name.
struct Recipe {
    /// The Dockerfile and `install`.
    once: String,
    /// `setup` and `command`.
    for_each_side: String,
}

impl Recipe {
    fn of(sandbox: &Sandbox, snapshot: &Snapshot) -> Self {
        let site = &sandbox.options().site;
        let text = |path: &str| String::from_utf8_lossy(&snapshot.read(path).unwrap_or_default()).into_owned();
        let lines =
            |commands: &[Vec<String>]| commands.iter().map(|command| command.join(" ") + "\n").collect::<String>();
        // Copying a file into the image installs nothing from it.
        let dockerfile = sandbox.dockerfile().map(text).unwrap_or_default();
        let steps = dockerfile.lines().filter(|line| !line.trim_start().to_uppercase().starts_with("COPY"));
        let once = steps.collect::<Vec<_>>().join("\n") + "\n" + &lines(&site.install);
        // These two fetch what their manifests name as they start the site.
        let serve = match &site.serve {
            Serve::Command(command) if matches!(file_name(&command[0]), "go" | "cargo" | "uv" | "bundle") => {
                command.join(" ")
            }
            _ => String::new(),
        };
        let with_named_files = |mut recipe: String| {
            let (mut read, mut done) = (BTreeSet::new(), 0);
            while done < recipe.len() {
                let names: BTreeSet<&str> = words(&recipe[done..])
                    .map(|word| if word == "make" { "Makefile" } else { file_name(word) })
                    .collect();
                let is_named = |path: &&String| names.contains(file_name(path)) && names_commands(path);
                let named: Vec<&String> = snapshot.manifest().0.keys().filter(is_named).collect();
                done = recipe.len();
                recipe.extend(
                    named.into_iter().filter(|path| read.insert(*path)).map(|path| format!("\n{}", text(path))),
                );
            }
            recipe
        };
        Self { once: with_named_files(once), for_each_side: with_named_files(lines(&site.setup) + &serve) }
    }

    fn reads(&self, manifest: &str) -> bool {
        let name = file_name(manifest).to_lowercase();
        let tools = INSTALLERS.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
        let is_python_project = tools == INSTALLERS.first();
        let folder = manifest.rsplit_once('/').map_or("", |(folder, _)| folder);
        self.once.lines().chain(self.for_each_side.lines()).any(|line| {
            // `pip install .[web]`, or `-e .` in a list of requirements.
            let names_folder =
                |word: &str| inside_path(word.split('[').next().unwrap_or_default()).is_some_and(|path| path == folder);
            let is_for_pip = line.contains("pip") || line.starts_with(['-', '.']);
            words(line).any(|word| {
                file_name(word).eq_ignore_ascii_case(&name)
                    || tools.is_some_and(|(_, tools)| tools.contains(&file_name(word)))
                    || (is_python_project && is_for_pip && names_folder(word))
            })
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"',;=&|()".contains(c)).filter(|word| !word.is_empty())
}

/// A script, or a list of requirements, which may include another.
fn names_commands(path: &str) -> bool {
    let name = file_name(path);
    !name.contains('.') || name.ends_with(".sh") || (is_dependency_manifest(path) && name.ends_with(".txt"))
}

fn statements(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

/// Without a manifest's comments, and without what it says to other tools.
fn dependencies(name: &str, text: &str) -> Vec<String> {
    fn gather(value: &Value, found: &mut Vec<String>) {
        for (key, value) in value.as_object().into_iter().flatten() {
            match ["dependenc", "require", "overrides", "resolutions"]
                .iter()
                .any(|word| key.to_lowercase().contains(word))
            {
                true => found.push(format!("{key} {value}")),
                false => gather(value, found),
            }
        }
    }
    let parsed: Option<Value> = match name {
        "package.json" | "composer.json" => serde_json::from_str(text).ok(),
        "pyproject.toml" | "cargo.toml" => toml::from_str(text).ok(),
        _ => None,
    };
    let Some(parsed) = parsed else { return statements(text).into_iter().map(str::to_owned).collect() };
    let mut found = Vec::new();
    gather(&parsed, &mut found);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_is_read_by_its_installer_or_by_name() {
        let reads = |once: &str, manifest| Recipe { once: once.into(), for_each_side: String::new() }.reads(manifest);
        assert!(reads("pip install -r requirements/web.txt", "requirements/web.txt"));
        assert!(reads("RUN pip install --no-cache-dir .[web]", "pyproject.toml"));
        assert!(reads("pip install -r requirements.txt\n-e ./shop", "shop/setup.py"));
        assert!(reads("RUN cd web && npm ci", "web/package-lock.json"));
        assert!(!reads("pip install -r requirements.txt", "requirements-live.txt"));
        assert!(!reads("pip install -r requirements.txt", "package.json"));
        assert!(!reads("pip install flask", "pyproject.toml"));
    }

    #[test]
    fn only_what_is_installed_counts_as_a_manifests_change() {
        let project = |version, width| {
            format!("[project]\ndependencies = ['Django=={version}']\n[tool.ruff]\nline-length = {width}")
        };
        let of = |text: String| dependencies("pyproject.toml", &text);
        assert_eq!(of(project(5, 80)), of(project(5, 120)));
        assert_ne!(of(project(5, 80)), of(project(99, 80)));
        assert_eq!(dependencies("requirements.txt", "# web\r\nflask\r\n\r\n"), ["flask"]);
    }
}
