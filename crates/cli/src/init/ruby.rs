//! Rails, and other Rack apps such as Sinatra's.

use sitemend_core::settings::Serve;

use super::plan::{Kind, Plan, Tests, command};
use super::survey::{Survey, capture, pattern};

pub fn ruby(survey: &Survey) -> Option<Plan> {
    if survey.has("config/application.rb") {
        return Some(rails(survey));
    }
    let scripts = survey.sources(".rb").into_iter().filter(|path| !path.contains('/'));
    let mut sinatra = scripts.filter(|path| pattern!(r#"require ["']sinatra["']"#).is_match(&survey.text(path)));
    let start = match survey.has("config.ru") {
        true => vec!["rackup", "--host", "{host}", "--port", "{port}"],
        false => vec!["ruby", sinatra.next()?, "-o", "{host}", "-p", "{port}"],
    };
    let mut plan = with_gems(survey, Kind::Rack, &["sinatra", "rackup", "puma"]);
    plan.serve = Serve::Command(bundled(survey, &start));
    Some(plan)
}

fn rails(survey: &Survey) -> Plan {
    let mut plan = with_gems(survey, Kind::Rails, &["rails"]);
    plan.serve = Serve::Command(command(["ruby", "bin/rails", "server", "--binding", "{host}", "--port", "{port}"]));
    plan.setup.extend(survey.has("config/database.yml").then(|| command(["ruby", "bin/rails", "db:prepare"])));
    plan.set("DISABLE_SPRING", "1");
    plan.is_heavy = true;
    if !survey.sources("_test.rb").is_empty() {
        plan.tests = Some(Tests { command: command(["ruby", "bin/rails", "test"]), junit: None });
    }
    plan
}

/// `usual` are installed if there is no Gemfile.
pub fn with_gems(survey: &Survey, kind: Kind, usual: &[&str]) -> Plan {
    let in_gemfile = capture(pattern!(r#"(?m)^ruby ["'](\d+\.\d+\.\d+)["']"#), &survey.text("Gemfile"));
    let version = in_gemfile.or_else(|| capture(pattern!(r"(\d+\.\d+(?:\.\d+)?)"), &survey.text(".ruby-version")));
    let mut plan = Plan::new(kind, Serve::Nothing, Some(&format!("ruby:{}", version.as_deref().unwrap_or("3.3"))));
    plan.install.push(match survey.has("Gemfile") {
        true => command(["bundle", "install"]),
        false => command(["gem", "install", "--conservative"].into_iter().chain(usual.iter().copied())),
    });
    plan
}

pub fn bundled(survey: &Survey, words: &[&str]) -> Vec<String> {
    command(["bundle", "exec"].into_iter().filter(|_| survey.has("Gemfile")).chain(words.iter().copied()))
}
