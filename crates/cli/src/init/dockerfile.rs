//! A site that brings its own image.

use sitemend_core::dockerfile::instructions;
use sitemend_core::settings::{Command, Image, Serve};

use super::plan::{Kind, Plan, command};
use super::survey::{Survey, pattern};

/// Runs `app`, or else the Dockerfile's own command, in the Dockerfile's image, where that can work.
pub fn apply(survey: &Survey, path: &str, app: Option<Plan>) -> Option<Plan> {
    if !survey.has(path) {
        return app;
    }
    let text = survey.text(path);
    let instructions = instructions(&text);
    let last_stage = instructions.rsplit(|own| own.name == "FROM").next().unwrap_or_default();
    let last = |wanted: &str| last_stage.iter().rev().find(|own| own.name == wanted).map(|own| own.rest.as_str());
    let own_command = own_command(last("ENTRYPOINT"), last("CMD"), last("WORKDIR"));
    let is_web_server = own_command.as_ref().is_none_or(|command| command.iter().any(|word| word.starts_with("nginx")));

    let mut plan = match app {
        Some(mut app) if last("WORKDIR").is_none() => {
            app.note("the Dockerfile is not used, because it has no WORKDIR");
            return Some(app);
        }
        // It serves files from a place of its own, where no patch would reach them.
        None if is_web_server => return None,
        Some(app) if matches!(app.serve, Serve::Static(_)) && is_web_server => return Some(app),
        Some(app) => Plan { kind: Kind::Dockerfile, install: Vec::new(), notes: Vec::new(), ..app },
        None => Plan::new(Kind::Dockerfile, Serve::Nothing, None),
    };
    plan.image = Some(Image::Dockerfile(path.to_owned()));
    // Only what the Dockerfile itself starts is sure to be in the image.
    if let Some(command) = own_command.filter(|command| plan.serve == Serve::Nothing || takes_port(command)) {
        if !takes_port(&command) && last("EXPOSE").is_none() {
            plan.note("the site must listen on $PORT, or the Dockerfile must EXPOSE its port");
        }
        (plan.serve, plan.hosting, plan.port) = (Serve::Command(command), Default::default(), None);
    }
    let installs = |tool: &str| text.contains(tool) || survey.text("requirements.txt").contains(tool);
    if plan.tests.as_ref().is_some_and(|tests| tests.command.iter().any(|word| word == "pytest")) && !installs("pytest")
    {
        plan.install.push(command(["python3", "-m", "pip", "install", "pytest"]));
    }
    Some(plan)
}

pub fn own_command(entrypoint: Option<&str>, arguments: Option<&str>, folder: Option<&str>) -> Option<Command> {
    let words: Command = entrypoint.into_iter().chain(arguments).flat_map(words).collect();
    let inside = folder.map(|folder| format!("{}/", folder.trim_end_matches('/'))).unwrap_or_else(|| "./".to_owned());
    let address = pattern!(r"^((?:--?[\w-]+=)?)(?:0\.0\.0\.0|127\.0\.0\.1|localhost)?:\d+$");
    let mut command = Command::new();
    for word in words {
        let word = word.strip_prefix(&inside).map_or(word.clone(), |relative| format!("./{relative}"));
        let follows_port_flag =
            command.last().is_some_and(|flag| matches!(flag.as_str(), "--port" | "-p" | "http.server" | "runserver"));
        command.push(match word.split_once('=') {
            Some(("--port", _)) => "--port={port}".to_owned(),
            _ if follows_port_flag && word.parse::<u16>().is_ok() => "{port}".to_owned(),
            _ => address.replace(&word, "${1}{host}:{port}").replace("0.0.0.0", "{host}"),
        });
    }
    (!command.is_empty()).then_some(command)
}

/// Shell text stays with a shell, unless it is plain words.
fn words(instruction: &str) -> Command {
    let plain = || {
        shlex::split(instruction).filter(|words| {
            !instruction.contains(['$', '&', '|', ';', '<', '>', '*', '`'])
                && words.first().is_some_and(|first| first != "exec" && !first.contains('='))
        })
    };
    serde_json::from_str(instruction).ok().or_else(plain).unwrap_or_else(|| command(["sh", "-c", instruction]))
}

pub fn takes_port(command: &Command) -> bool {
    command.iter().any(|word| ["{port}", "$PORT", "${PORT"].iter().any(|sign| word.contains(sign)))
}
