//! Reads the three kinds of alert into one.

use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sitemend_core::digest::digest;
use sitemend_core::input::{InputError, shorten, without_bom};
use url::Url;

use super::signature::header;

const MOST_PAGES: usize = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Generic,
    Sentry,
    Github,
}

#[derive(Debug, Default, PartialEq)]
pub struct Alert {
    pub source: Source,
    pub site: Option<String>,
    pub title: String,
    /// Paths only. They are compared with what journeys visit, and never fetched.
    pub pages: Vec<String>,
    /// The commit that a workflow failed on.
    pub commit: Option<String>,
    /// The sender's name for this occurrence. It is never taken twice.
    pub occurrence: Option<String>,
    /// The same for alerts about one problem, of which a storm starts one chain.
    pub problem: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Delivery {
    Alert(Box<Alert>),
    Ignored(String),
}

/// An alert from anything but Sentry and GitHub. Other keys are ignored.
#[derive(Deserialize, JsonSchema)]
pub struct Generic {
    /// In place of `?site=`.
    site: Option<String>,
    /// A string or a number. Deliveries with one id start one chain.
    id: Option<Value>,
    /// What is wrong. One of `title` and `message` is needed.
    title: Option<String>,
    message: Option<String>,
    /// The page at fault, as a path or an address of which only the path is used.
    url: Option<String>,
    /// More such pages.
    #[serde(default)]
    pages: Vec<String>,
}

pub fn read(headers: &HeaderMap, body: &[u8]) -> Result<Delivery, InputError> {
    // GitHub's default content type is a form with one field.
    let text = match url::form_urlencoded::parse(body).next().filter(|_| body.starts_with(b"payload=")) {
        Some((_, payload)) => payload,
        None => String::from_utf8_lossy(body),
    };
    let sent: Value = serde_json::from_str(without_bom(&text))
        .map_err(|cause| InputError::new(format!("the alert is not JSON: {cause}")))?;
    if !sent.is_object() {
        return Err(InputError::new("the alert is not a JSON object"));
    }
    let is_sentrys =
        sent["action"].is_string() && ["event", "issue", "error"].iter().any(|key| sent["data"][key].is_object());
    if headers.contains_key("x-github-event") || sent["workflow_run"].is_object() {
        Ok(github(&sent))
    } else if headers.contains_key("sentry-hook-resource") || is_sentrys {
        Ok(sentry(&sent))
    } else {
        generic(sent, header(headers, "idempotency-key"))
    }
}

fn generic(sent: Value, idempotency_key: Option<&str>) -> Result<Delivery, InputError> {
    let whole = digest(sent.to_string());
    let sent: Generic =
        serde_json::from_value(sent).map_err(|cause| InputError::new(format!("the alert cannot be used: {cause}")))?;
    let told: Vec<&str> =
        sent.title.iter().chain(&sent.message).map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
    if told.is_empty() {
        return Err(InputError::new("the alert does not say what is wrong").help("give it a `title` or a `message`"));
    }
    let occurrence = sent.id.as_ref().and_then(word).or(idempotency_key.map(str::to_owned));
    let pages = paths(sent.url.iter().chain(&sent.pages).map(String::as_str));
    let (title, problem) = (told.join(": "), occurrence.is_none().then_some(whole));
    Ok(Delivery::Alert(Box::new(Alert { site: sent.site, title, pages, occurrence, problem, ..Alert::default() })))
}

fn sentry(sent: &Value) -> Delivery {
    let data = &sent["data"];
    let subject = [&data["event"], &data["error"], &data["issue"]].into_iter().find(|subject| subject.is_object());
    let is_raised = matches!(sent["action"].as_str(), Some("triggered" | "created" | "unresolved"));
    let Some(subject) = subject.filter(|_| is_raised) else {
        return Delivery::Ignored(
            "only Sentry's issue alerts, errors, and new or returning issues start a chain".to_owned(),
        );
    };
    let tags = subject["tags"].as_array().into_iter().flatten();
    let tagged = tags.filter(|tag| tag[0] == "url").map(|tag| &tag[1]);
    // `culprit` is a route for some platforms and a function for others.
    let routes = [&subject["transaction"], &subject["culprit"]]
        .into_iter()
        .filter_map(Value::as_str)
        .filter(|text| text.starts_with('/'));
    let addresses = [&subject["request"]["url"]].into_iter().chain(tagged).filter_map(Value::as_str);
    let issue = word(&subject["issue_id"]).or_else(|| word(&data["issue"]["id"]));
    Delivery::Alert(Box::new(Alert {
        source: Source::Sentry,
        title: word(&subject["title"]).or_else(|| word(&subject["message"])).unwrap_or("An error in Sentry".to_owned()),
        pages: paths(addresses.chain(routes)),
        occurrence: word(&subject["event_id"]).or_else(|| Some(digest(subject.to_string()))),
        problem: issue,
        ..Alert::default()
    }))
}

fn github(sent: &Value) -> Delivery {
    let (run, repository) = (&sent["workflow_run"], &sent["repository"]);
    let is_unlike = |one: &Value, other: &Value| one.is_string() && other.is_string() && one != other;
    let ignored =
        if sent["action"] != "completed" || !matches!(run["conclusion"].as_str(), Some("failure" | "timed_out")) {
            Some("only a `workflow_run` that has failed starts a chain")
        } else if is_unlike(&run["head_branch"], &repository["default_branch"])
            || is_unlike(&run["head_repository"]["full_name"], &repository["full_name"])
        {
            Some("the workflow did not run on the repository's own default branch")
        } else {
            None
        };
    if let Some(reason) = ignored {
        return Delivery::Ignored(reason.to_owned());
    }
    let commit = word(&run["head_sha"]);
    Delivery::Alert(Box::new(Alert {
        source: Source::Github,
        title: format!("The workflow {} failed", run["name"].as_str().unwrap_or("of the site")),
        occurrence: Some(
            word(&run["id"]).map_or_else(|| digest(run.to_string()), |id| format!("{id} {}", run["run_attempt"])),
        ),
        problem: commit.clone(),
        commit: commit.map(|commit| shorten(&commit, 64)),
        ..Alert::default()
    }))
}

fn word(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_number().map(ToString::to_string))
        .filter(|word| !word.is_empty())
}

/// The host is production's and the query may be a visitor's own, so both are dropped.
fn paths<'a>(addresses: impl Iterator<Item = &'a str>) -> Vec<String> {
    let base = Url::parse("http://site.invalid").expect("it is an address");
    let urls = addresses.filter(|address| !address.trim().is_empty()).filter_map(|address| base.join(address).ok());
    let mut paths: Vec<String> =
        urls.filter(|url| url.scheme().starts_with("http")).take(MOST_PAGES).map(|url| url.path().to_owned()).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn alert(sent: &Value) -> Option<Alert> {
        match read(&HeaderMap::new(), sent.to_string().as_bytes()).unwrap() {
            Delivery::Alert(alert) => Some(*alert),
            Delivery::Ignored(_) => None,
        }
    }

    #[test]
    fn only_the_path_of_an_address_is_kept() {
        let sent = json!({ "id": 7, "title": "Down", "url": "https://shop.example/a b?mail=x#y", "pages": ["/c", "", "file:///d"] });
        let alert = alert(&sent).unwrap();
        assert_eq!((alert.pages, alert.occurrence.as_deref()), (vec!["/a%20b".to_owned(), "/c".to_owned()], Some("7")));
    }

    #[test]
    fn a_sentry_issue_and_its_events_are_one_problem() {
        let event = json!({ "event_id": "e", "issue_id": "5", "title": "E", "culprit": "send(app)", "tags": [["url", "https://a.example/send"]] });
        let event = alert(&json!({ "action": "triggered", "data": { "event": event } })).unwrap();
        let issue = |action| {
            alert(&json!({ "action": action, "data": { "issue": { "id": 5, "title": "E", "culprit": "/send" } } }))
        };
        assert_eq!((&event.pages, event.problem.as_deref()), (&vec!["/send".to_owned()], Some("5")));
        assert!(issue("created").is_some_and(|issue| (issue.pages, issue.problem) == (event.pages, event.problem)));
        assert_eq!(issue("resolved"), None);
    }

    #[test]
    fn only_a_failure_on_the_own_default_branch_counts() {
        let starts = |conclusion, branch, from| {
            let run = json!({ "id": 1, "conclusion": conclusion, "head_branch": branch, "head_repository": { "full_name": from } });
            let repository = json!({ "full_name": "a/b", "default_branch": "main" });
            alert(&json!({ "action": "completed", "workflow_run": run, "repository": repository })).is_some()
        };
        assert!(starts("failure", "main", "a/b"));
        assert!(
            !starts("success", "main", "a/b")
                && !starts("failure", "sitemend/x", "a/b")
                && !starts("failure", "main", "fork/b")
        );
    }
}
