//! Imports a name that a Python module uses and lacks.

use crate::{Change, File, Language, Site, names, pattern};

/// The statement's text and the change that makes it, likeliest first: as the site's other modules import the name, from
/// where the site defines it, from a framework, or as a module of its own.
pub fn ways_to_import(site: &Site, file: &File, name: &str) -> Vec<(String, Change)> {
    let folder = |file: &File| file.path.rsplit_once('/').map_or(String::new(), |(folder, _)| folder.to_owned());
    let others = || site.programs().filter(|other| other.language == Language::Python && other.index != file.index);
    let mut modules: Vec<String> = Vec::new();
    for other in others() {
        let is_usable = |module: &&str| !module.starts_with('.') || folder(other) == folder(file);
        let imported = statements(other).filter(|(_, listed, _)| names::all_in(listed).any(|own| own == name));
        modules.extend(imported.map(|(module, ..)| module).filter(is_usable).map(str::to_owned));
    }
    let top_level = pattern!(r"(?m)^(?:(?:async )?def |class )(\w+)|^(\w+) = ");
    for home in others().filter(|other| top_level.captures_iter(other.text).any(|own| own.extract::<1>().1[0] == name))
    {
        let dotted = home.path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        let last = dotted.rsplit('.').next().unwrap_or_default();
        let known = statements(file).map(|(module, ..)| module).find(|module| module.rsplit('.').next() == Some(last));
        let is_beside = folder(home) == folder(file) && statements(file).any(|(module, ..)| module.starts_with('.'));
        modules.push(known.map_or_else(|| if is_beside { format!(".{last}") } else { dotted.clone() }, str::to_owned));
    }
    let exports = site.frameworks().flat_map(|framework| framework.exports);
    let exporting = exports.filter(|(_, exported)| exported.split(' ').any(|own| own == name));
    modules.extend(exporting.map(|(module, _)| (*module).to_owned()));
    let mut ways: Vec<(String, Change)> = Vec::new();
    for module in modules {
        let statement = format!("from {module} import {name}");
        let change = match statements(file).find(|(own, listed, _)| *own == module && !listed.contains('*')) {
            Some((_, _, end)) => file.insert(end, format!(", {name}")),
            None => new_line(file, &statement),
        };
        ways.extend(ways.iter().all(|(known, _)| *known != statement).then_some((statement, change)));
    }
    let is_like_a_module = name.starts_with(char::is_lowercase) && file.text.contains(&format!("{name}."));
    let statement = format!("import {name}");
    ways.extend(is_like_a_module.then(|| (statement.clone(), new_line(file, &statement))));
    ways
}

/// Each `from MODULE import NAMES`, with the end of its last name.
fn statements<'a>(file: &File<'a>) -> impl Iterator<Item = (&'a str, &'a str, usize)> {
    let statements = pattern!(r"(?m)^from ([\w.]+) import (\([^)#]*\w|[^(\n#\\]*[\w*])").captures_iter(file.text);
    statements.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.as_str(), found.get(2)?.end())))
}

/// Before the first import that need not come first.
fn new_line(file: &File, statement: &str) -> Change {
    let first = pattern!(r"(?m)^(?:import|from) [\w.]+")
        .find_iter(file.text)
        .find(|line| !line.as_str().contains("__future__"));
    file.insert(first.map_or(0, |first| first.start()), format!("{statement}\n"))
}
