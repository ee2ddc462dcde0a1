//! Revisions of `pip install`.

use std::collections::BTreeSet;

use sitemend_core::log::last_lines;
use sitemend_core::settings::Command;
use sitemend_engine::Trouble;

use crate::init::packages::{declared_packages, imported, known, name_of};
use crate::init::plan::{Plan, command};
use crate::init::survey::{Survey, capture, pattern};

const AS_OF: &str = "--uploaded-prior-to";

/// The last `pip install`, which names the site's packages.
fn install(plan: &mut Plan) -> Option<&mut Command> {
    plan.install.last_mut().filter(|own| own.starts_with(&command(["pip", "install"])))
}

/// A known package that an error asks for, and with it the others that the site imports and does not declare.
pub fn with_missing(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let lines = last_lines(&trouble.log, 8).into_iter().chain([trouble.cause()]);
    let asking = lines.filter(|line| pattern!(r"No module named|(?i:\binstall(?:ed)?\b)").is_match(line));
    let words: BTreeSet<String> =
        asking.flat_map(|line| pattern!(r"[\w-]+").find_iter(line)).map(|word| name_of(word.as_str())).collect();
    let asked = known().filter(|(module, package)| [module, package].iter().any(|own| words.contains(&name_of(own))));
    if plan.install.is_empty() {
        plan.install.push(command(["pip", "install"]));
    }
    let list = install(&mut plan).filter(|_| !trouble.is_of_install())?;
    let named = &declared_packages(survey) | &list.iter().map(|own| name_of(own)).collect();
    let is_new = |package: &&str| !named.contains(&name_of(package));
    let mut missing: BTreeSet<&str> = asked.map(|(_, package)| package).filter(is_new).collect();
    missing.first()?;
    missing.extend(imported(survey).into_iter().filter(is_new));
    list.extend(command(missing.iter().copied()));
    plan.note(format!("`install` also names {}, which the project does not list", Vec::from_iter(missing).join(", ")));
    Some(plan)
}

/// A package that cannot be installed loses its version, and then its place.
pub fn loosened(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let (failed, list) = (failed_packages(&trouble.log), install(&mut plan).filter(|_| trouble.is_of_install())?);
    let is_dated = list.iter().any(|word| word == AS_OF);
    let (mut words, mut notes, mut undated) = (spelt_out(survey, list), Vec::new(), Vec::new());
    for name in &failed {
        let binary = known().find(|(module, package)| module == name && name_of(package).starts_with(name));
        let free = binary.map_or(name.as_str(), |(_, package)| package);
        let at = words.iter().skip(2).position(|word| name_of(word) == *name);
        let pinned = at.map(|at| words.remove(at + 2)).filter(|word| word != free);
        if is_dated {
            undated.push(free.to_owned());
        } else if let Some(pinned) = pinned.filter(|_| !trouble.log.contains("(from versions: none)")) {
            notes.push(format!("{pinned} could not be installed here, so `install` takes any version of {free}"));
            words.push(free.to_owned());
        } else if at.is_some() {
            notes.push(format!("{name} could not be installed here, so `install` leaves it out"));
        }
    }
    if notes.is_empty() && undated.is_empty() && !trouble.why.contains("No such file") {
        return None;
    }
    if list.iter().any(|word| word == "-r") {
        notes.push("`install` repeats the project's dependencies; keep it in step with them".to_owned());
    }
    *list = words;
    undated.retain(|name| !plan.install[0].contains(name));
    plan.install[0].extend(undated);
    plan.notes.extend(notes);
    Some(plan)
}

/// Code that was written for older packages than `pip` now chooses gets those of the day of its last commit.
pub fn of_its_time(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let is_a_mismatch =
        pattern!(r"\b(?:Import|ModuleNotFound|Attribute|Type|Runtime|Value|Argument)Error\b|TemplateDoesNot");
    let list =
        install(&mut plan).filter(|list| is_a_mismatch.is_match(&trouble.why) && !list.contains(&AS_OF.into()))?;
    let day = survey.last_commit()?.tomorrow().ok()?;
    list.extend([AS_OF.to_owned(), day.to_string()]);
    plan.install.insert(0, command(["pip", "install", "pip>=26"]));
    plan.note(format!("the newest packages did not work, so `install` takes those from before {day}"));
    Some(plan)
}

fn failed_packages(log: &str) -> BTreeSet<String> {
    let named =
        pattern!(r"(?:Failed building wheel for|No matching distribution found for|Failed to build ')\s*([\w.-]+)");
    let in_conflict = capture(pattern!(r"Cannot install (.*) because these package versions"), log).unwrap_or_default();
    let pins = in_conflict.split([' ', ',']).filter(|word| word.contains("==")).map(name_of);
    let failed: BTreeSet<String> = named.captures_iter(log).map(|found| name_of(&found[1])).chain(pins).collect();
    // An older pip does not name the package whose own set-up script crashed.
    let last = pattern!(r"(?m)^Collecting ([\w.-]+)").captures_iter(log).last().map(|found| name_of(&found[1]));
    if failed.is_empty() && log.contains("subprocess-exited-with-error") { last.into_iter().collect() } else { failed }
}

/// With the requirements of each `-r FILE` in its place. One that names a folder of its author's machine keeps only its name.
fn spelt_out(survey: &Survey, list: &Command) -> Command {
    let line = pattern!(r"(?m)^([A-Za-z0-9][\w.\[\],-]*) *((?:[=<>~!;][^#\\\n]*)?)(?:@ file:.*|#.*|\\)?$");
    let (mut words, mut rest) = (Command::new(), list.iter());
    while let Some(word) = rest.next() {
        match (word == "-r").then(|| rest.next()).flatten() {
            Some(file) => {
                words.extend(line.captures_iter(&survey.text(file)).map(|own| [&own[1], own[2].trim()].concat()))
            }
            None => words.push(word.clone()),
        }
    }
    words
}
