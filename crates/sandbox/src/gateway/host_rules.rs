//! The redirects and rewrites that a site declares for Netlify or Vercel.

use fancy_regex::Regex;
use serde_json::Value;
use sitemend_core::input::without_bom;
use sitemend_core::pattern;
use sitemend_core::settings::Host;

/// Above what either host takes.
const MOST_RULES: usize = 10_000;

#[derive(Default)]
pub struct HostRules {
    rules: Vec<Rule>,
    /// `/about` is answered with `about.html`.
    pub finds_html: bool,
    /// `/about.html` is redirected to `/about`.
    pub hides_html: bool,
    /// A page's address is redirected to have a slash at its end, or to have none.
    pub trailing_slash: Option<bool>,
}

struct Rule {
    from: Regex,
    /// Parameters that the address must have, with the placeholder that each fills or the value that it must have.
    query: Vec<(String, String)>,
    to: String,
    status: u16,
    /// It holds even where a file would answer.
    is_forced: bool,
}

impl HostRules {
    /// `published` reads a file of the served folder, and `own` one of the site.
    pub fn read(
        host: Option<Host>,
        published: impl Fn(&str) -> Option<Vec<u8>>,
        own: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Result<Self, String> {
        let text = |bytes: Vec<u8>| without_bom(&String::from_utf8_lossy(&bytes)).to_owned();
        let rules = match host {
            None => Self::default(),
            Some(Host::GitHubPages) => Self { finds_html: true, ..Self::default() },
            Some(Host::Netlify) => {
                let [lines, settings] = [published("_redirects"), own("netlify.toml")].map(|b| b.map(text));
                let settings: Value = toml::from_str(&settings.unwrap_or_default())
                    .map_err(|error| format!("netlify.toml is not valid: {}", error.message()))?;
                let lines = lines.iter().flat_map(|lines| lines.lines()).filter_map(netlify_line);
                let rules = lines.chain(items(&settings["redirects"]).filter_map(netlify_table));
                Self { rules: rules.take(MOST_RULES + 1).collect(), finds_html: true, ..Self::default() }
            }
            Some(Host::Vercel) => {
                let settings = own("vercel.json").map_or(Ok(Value::Null), |bytes| serde_json::from_str(&text(bytes)));
                vercel(&settings.map_err(|error| format!("vercel.json is not valid: {error}"))?)?
            }
        };
        if rules.rules.len() > MOST_RULES { Err(format!("it has more than {MOST_RULES} redirects")) } else { Ok(rules) }
    }

    /// The status and the target of the first rule that holds.
    pub fn apply(&self, path: &str, query: &str, has_file: bool) -> Option<(u16, String)> {
        let given: Vec<(&str, &str)> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        self.rules.iter().filter(|rule| rule.is_forced || !has_file).find_map(|rule| {
            let found = rule.from.captures(path).ok()??;
            let mut filled = Vec::new();
            for (name, wanted) in &rule.query {
                let value = given.iter().find(|(key, _)| key == name)?.1;
                match wanted.strip_prefix(':') {
                    Some(placeholder) => filled.push((placeholder, value)),
                    None if wanted == value => {}
                    None => return None,
                }
            }
            let to = pattern!(r":([A-Za-z_]\w*)[*+]?|\$(\d)").replace_all(&rule.to, |place: &regex::Captures| {
                let Some(name) = place.get(1).map(|name| name.as_str()) else {
                    return found.get(place[2].parse().unwrap_or_default()).map_or("", |part| part.as_str()).to_owned();
                };
                let from_query = filled.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
                let is_known = rule.from.capture_names().flatten().any(|known| known == name);
                let from_path = is_known.then(|| found.name(name).map_or("", |part| part.as_str()));
                from_query.or(from_path).unwrap_or(&place[0]).to_owned()
            });
            let keeps_query = rule.query.is_empty() && !query.is_empty() && !to.contains(['?', '#']);
            Some((rule.status, if keeps_query { format!("{to}?{query}") } else { to.into_owned() }))
        })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// `FROM [NAME=VALUE…] TO [STATUS[!]] [CONDITION=…]`. Netlify, too, passes over a line that it cannot read.
fn netlify_line(line: &str) -> Option<Rule> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#')).peekable();
    let from = netlify_pattern(words.next()?)?;
    let query = std::iter::from_fn(|| words.next_if(|word| !word.starts_with('/') && !word.contains("://")));
    let query = query.filter_map(|pair| pair.split_once('=')).map(|(a, b)| (a.to_owned(), b.to_owned())).collect();
    let (to, status) = (words.next()?.to_owned(), words.next().unwrap_or("301"));
    let is_forced = status.ends_with('!');
    // One with a condition is for some visitors only.
    words.next().is_none().then_some(Rule {
        from,
        query,
        to,
        status: status.trim_end_matches('!').parse().ok()?,
        is_forced,
    })
}

fn netlify_table(table: &Value) -> Option<Rule> {
    let query = table["query"].as_object().into_iter().flatten();
    table["conditions"].is_null().then_some(Rule {
        from: netlify_pattern(table["from"].as_str()?)?,
        query: query.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect(),
        to: table["to"].as_str()?.to_owned(),
        status: table["status"].as_u64().unwrap_or(301).try_into().ok()?,
        is_forced: table["force"] == true,
    })
}

/// `None` for a rule about another host name.
fn netlify_pattern(from: &str) -> Option<Regex> {
    let (path, rest) = match from.strip_suffix('*') {
        Some(folder) if folder.ends_with('/') => (folder, "(?:/(?<splat>.*))?"),
        Some(start) => (start, "(?<splat>.*)"),
        None => (from, "/?"),
    };
    let parts = path.trim_end_matches('/').split('/').map(|part| match part.strip_prefix(':') {
        Some(name) => format!("(?<{name}>[^/]+)"),
        None => regex::escape(part),
    });
    Regex::new(&format!("^{}{rest}$", parts.collect::<Vec<_>>().join("/"))).ok().filter(|_| from.starts_with('/'))
}

fn vercel(settings: &Value) -> Result<HostRules, String> {
    let mut rules = Vec::new();
    for (key, is_redirect) in [("redirects", true), ("rewrites", false)] {
        let for_all = items(&settings[key]).filter(|rule| rule["has"].is_null() && rule["missing"].is_null());
        for rule in for_all.take(MOST_RULES + 1) {
            let [source, to] = ["source", "destination"].map(|key| rule[key].as_str().unwrap_or_default());
            let from = vercel_pattern(source).ok_or_else(|| format!("`{source}` in vercel.json is not a pattern"))?;
            let usual = if rule["permanent"] == false { 307 } else { 308 };
            let status = rule["statusCode"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(usual);
            let status = if is_redirect { status } else { 200 };
            rules.push(Rule { from, query: Vec::new(), to: to.to_owned(), status, is_forced: is_redirect });
        }
    }
    let is_clean = settings["cleanUrls"] == true;
    Ok(HostRules {
        rules,
        finds_html: is_clean,
        hides_html: is_clean,
        trailing_slash: settings["trailingSlash"].as_bool(),
    })
}

/// The syntax of path-to-regexp: `/:name`, `/:name*`, `/:name(\d+)` and `/(.*)`.
fn vercel_pattern(source: &str) -> Option<Regex> {
    let part = pattern!(r"(/)?(?::(\w+))?(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))?([*+?])?");
    let (mut built, mut at) = (String::from("^"), 0);
    for found in part.captures_iter(source).filter(|found| found.get(2).or(found.get(3)).is_some()) {
        let whole = found.get(0)?;
        let [slash, name, own, times] = [1, 2, 3, 4].map(|index| found.get(index).map_or("", |part| part.as_str()));
        let one = own.get(1..own.len().max(1) - 1).unwrap_or("[^/]+");
        let all = if matches!(times, "*" | "+") { format!("(?:{one})(?:/(?:{one}))*") } else { one.to_owned() };
        let group = if name.is_empty() { format!("({all})") } else { format!("(?<{name}>{all})") };
        let optional = if matches!(times, "*" | "?") { "?" } else { "" };
        built += &format!("{}(?:{slash}{group}){optional}", regex::escape(&source[at..whole.start()]));
        at = whole.end();
    }
    // `/:path*` takes the front page too.
    let slash = if source.ends_with('*') { "/?" } else { "" };
    Regex::new(&format!("{built}{}{slash}$", regex::escape(&source[at..]))).ok()
}
