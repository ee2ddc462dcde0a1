//! Revisions for a site that looks for its own files in another folder.

use sitemend_core::manifest::inside_path;
use sitemend_core::settings::{Command, Serve};
use sitemend_engine::Trouble;

use crate::init::plan::{Plan, command};
use crate::init::survey::{Survey, capture, pattern};

/// The missing module is the site's own.
pub fn with_import_path(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let module = capture(pattern!(r"No module named '(\w+)'"), &trouble.why)?;
    let folder_of = |path: &'_ str| {
        let at = path.find(&format!("/{module}/")).or_else(|| path.find(&format!("/{module}.py")))?;
        Some(path[..at].to_owned())
    };
    let folder = survey.sources(".py").into_iter().find_map(folder_of)?;
    plan.env.entry("PYTHONPATH".to_owned()).or_insert(folder);
    Some(plan)
}

/// Its author starts it from the folder of its first file, and its paths are relative to that.
pub fn in_its_own_folder(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let is_lost = pattern!(r"No such file|does not exist|unable to open database|TemplateNotFound|no such table");
    let start = plan.start().filter(|start| is_lost.is_match(&trouble.why) && start[0] != "sh")?;
    let named = start.iter().chain(plan.env.get("FLASK_APP")).filter_map(|word| word.split(':').next());
    let folder = named.into_iter().find_map(|word| match word.rsplit_once('/') {
        Some((folder, _)) if survey.has(word) => Some(folder),
        _ => survey.sources(".py").iter().any(|path| path.starts_with(&format!("{word}/"))).then_some(word),
    });
    let folder = folder.filter(|folder| !survey.has(&format!("{folder}/__init__.py")))?.to_owned();
    let within = |word: &String| match word.strip_prefix(&folder) {
        Some("") => ".".to_owned(),
        rest => rest.and_then(|rest| rest.strip_prefix('/')).unwrap_or(word).to_owned(),
    };
    let moved = |words: &Command| {
        [command(["sh", "-c", r#"cd "$0" && exec "$@""#, &folder]), words.iter().map(within).collect()].concat()
    };
    (plan.serve, plan.setup) = (Serve::Command(moved(start)), plan.setup.iter().map(moved).collect());
    plan.env.values_mut().for_each(|value| *value = within(value));
    Some(plan)
}

/// Git keeps no empty folder.
pub fn with_folder(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let named = capture(pattern!(r"Directory '([^']+)' does not exist"), &trouble.why);
    let of_a_file = || capture(pattern!(r"No such file or directory: '(?:.*/site/)?([^']+)/[^/']+'"), &trouble.why);
    let of_a_database = || {
        let path = pattern!(r#"["'/]([\w-]+)(?:/|["'], *["']|["'] */ *["'])[\w.-]+\.(?:db|sqlite3?)["']"#);
        let sources = [".py", ".php"].into_iter().flat_map(|ending| survey.sources(ending));
        let found = || sources.into_iter().find_map(|own| capture(path, &survey.text(own)));
        trouble.why.contains("unable to open database").then(|| found().unwrap_or("instance".to_owned()))
    };
    let folder = inside_path(&named.or_else(of_a_file).or_else(of_a_database)?).filter(|own| !own.is_empty())?;
    plan.add_setup(command(["mkdir", "-p", "--", &folder])).then_some(())?;
    plan.setup.sort_by_key(|step| step[0] != "mkdir");
    Some(plan)
}
