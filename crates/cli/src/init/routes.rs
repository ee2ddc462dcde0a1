//! A page for the first journey to open, since not every app answers at `/`.

use super::python::app_sources;
use super::survey::{Survey, capture, pattern};

const DEEPEST_INCLUDE: usize = 3;

/// Flask's and FastAPI's: `@app.get("/")`.
pub fn decorated_home(survey: &Survey) -> Option<String> {
    let route = pattern!(r#"(?m)^\s*@(\w+)\.(?:route|get)\(\s*["'](/[\w./-]*)["'](.*)"#);
    let mut paths = Vec::new();
    for text in app_sources(survey).map(|path| survey.text(path)) {
        let prefix = capture(pattern!(r#"(?:Blueprint|APIRouter)\([^)]*prefix\s*=\s*["'](/[\w/-]*)["']"#), &text);
        for (_, [owner, path, rest]) in route.captures_iter(&text).map(|found| found.extract()) {
            let prefix = prefix.as_deref().filter(|_| owner != "app").unwrap_or_default().trim_end_matches('/');
            if !rest.contains("methods") || rest.to_uppercase().contains("GET") {
                paths.push(format!("{prefix}{path}"));
            }
        }
    }
    home_among(paths)
}

/// Express's: `app.get('/', …)`. Static files and routers may answer at `/` too.
pub fn express_home(source: &str) -> Option<String> {
    if pattern!(r#"\.use\(\s*(?:express\.static|["']/["']|\w*[rR]out\w*\))"#).is_match(source) {
        return None;
    }
    let route = pattern!(r#"\bapp\.(?:get|all)\(\s*["'](/[\w./-]*)["']"#);
    home_among(route.captures_iter(source).map(|found| found[1].to_owned()).collect())
}

pub fn django_home(survey: &Survey) -> Option<String> {
    let root = pattern!(r#"ROOT_URLCONF\s*=\s*["']([\w.]+)["']"#);
    let module = app_sources(survey).find_map(|path| capture(root, &survey.text(path)))?;
    let mut paths = django_paths(survey, &module, DEEPEST_INCLUDE);
    paths.sort_by_key(|path| path.starts_with("admin"));
    home_among(paths.iter().map(|path| format!("/{path}")).collect())
}

fn django_paths(survey: &Survey, module: &str, includes_left: usize) -> Vec<String> {
    let file = format!("{}.py", module.replace('.', "/"));
    let text = survey.sources(&file).first().map(|path| survey.text(path)).unwrap_or_default();
    // The file that `startproject` writes has examples in its docstring.
    let text = text.split_once("\nurlpatterns").map_or(text.as_str(), |(_, patterns)| patterns);
    let route = pattern!(r#"\b(?:re_)?path\(\s*r?["']\^?([\w./-]*)\$?["']\s*,\s*(include\(\s*\(?["']?([\w.]*))?"#);
    let paths = route.captures_iter(text).take(50).flat_map(|found| {
        let below = match found.get(3) {
            Some(_) if includes_left == 0 => Vec::new(),
            Some(included) => django_paths(survey, included.as_str(), includes_left - 1),
            None => vec![String::new()],
        };
        below.into_iter().take(5).map(move |rest| format!("{}{rest}", &found[1]))
    });
    paths.collect()
}

fn home_among(paths: Vec<String>) -> Option<String> {
    paths.into_iter().min_by_key(|path| path != "/")
}
