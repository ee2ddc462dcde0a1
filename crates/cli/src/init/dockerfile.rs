//! A site that brings its own image.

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
    let last_stage = instructions.rsplit(|(name, _)| name == "FROM").next().unwrap_or_default();
    let last = |wanted: &str| last_stage.iter().rev().find(|(name, _)| name == wanted).map(|(_, rest)| rest.as_str());
    let buildkit = buildkit_feature(&instructions);
    let own_command = own_command(last("ENTRYPOINT"), last("CMD"), last("WORKDIR"));
    let is_web_server = own_command.as_ref().is_none_or(|command| command.iter().any(|word| word.starts_with("nginx")));

    let mut plan = match app {
        Some(mut app) if buildkit.is_some() || last("WORKDIR").is_none() => {
            let reason =
                buildkit.map_or("it has no WORKDIR".to_owned(), |feature| format!("it needs BuildKit for {feature}"));
            app.note(format!("the Dockerfile is not used, because {reason}"));
            return Some(app);
        }
        // It serves files from a place of its own, where no patch would reach them.
        None if is_web_server => return None,
        Some(app) if matches!(app.serve, Serve::Static(_)) && is_web_server => return Some(app),
        Some(app) => Plan { kind: Kind::Dockerfile, install: Vec::new(), notes: Vec::new(), ..app },
        None => Plan::new(Kind::Dockerfile, Serve::Nothing, None),
    };
    plan.image = Some(Image::Dockerfile(path.to_owned()));
    if let Some(feature) = buildkit {
        plan.note(format!(
            "the Dockerfile needs BuildKit for {feature}, so sitemend cannot build it; run `docker build -t NAME .`, \
             and write `image = \"NAME\"` in place of `dockerfile`"
        ));
    }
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

/// Each one's name in capitals, and the rest.
fn instructions(text: &str) -> Vec<(String, String)> {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
    let joined = lines.join("\n").replace("\\\n", " ");
    let parts = joined.lines().filter_map(|line| line.split_once(char::is_whitespace));
    parts.map(|(name, rest)| (name.to_uppercase(), rest.trim().to_owned())).collect()
}

/// The first thing that the engine's classic builder, which sitemend uses, refuses or leaves empty.
fn buildkit_feature(instructions: &[(String, String)]) -> Option<String> {
    let heredoc = pattern!(r#"(?:^|\s)\d?<<-?["']?[A-Za-z_]"#);
    let platform = pattern!(r"\$\{?((?:BUILD|TARGET)(?:PLATFORM|OS|ARCH|VARIANT))\b(:?-)?");
    let has_default = |variable: &str| {
        instructions.iter().any(|(name, rest)| name == "ARG" && rest.contains(&format!("{variable}=")))
    };
    instructions.iter().find_map(|(name, rest)| {
        let takes_flags = matches!(name.as_str(), "RUN" | "COPY" | "ADD");
        let flags = rest.split_whitespace().take_while(|word| takes_flags && word.starts_with("--"));
        let flag = flags.filter_map(|flag| flag.split('=').next()).find(|flag| !matches!(*flag, "--from" | "--chown"));
        let unset = platform.captures_iter(rest).find(|found| found.get(2).is_none() && !has_default(&found[1]));
        flag.map(|flag| format!("{name} {flag}"))
            .or_else(|| unset.map(|found| format!("${}", &found[1])))
            .or_else(|| (takes_flags && heredoc.is_match(rest)).then(|| "a here-document".to_owned()))
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_classic_builder_lacks_counts_as_buildkit() {
        for (text, feature) in [
            ("from --platform=${BUILDPLATFORM} node", Some("$BUILDPLATFORM")),
            ("ARG TARGETARCH\r\nRUN curl -O tool-$TARGETARCH", Some("$TARGETARCH")),
            ("RUN \\\n  --network=none make", Some("RUN --network")),
            ("COPY --from=build --parents a b", Some("COPY --parents")),
            ("COPY <<'eot' /a\nb\neot", Some("a here-document")),
            ("FROM --platform=linux/amd64 node\n# RUN --mount=type=cache\nRUN npm install --link", None),
            ("ARG TARGETOS=linux\nRUN echo $TARGETOS ${TARGETARCH:-amd64} $((1<<n))\nCOPY --chown=a b c", None),
        ] {
            assert_eq!(buildkit_feature(&instructions(text)).as_deref(), feature, "{text}");
        }
    }
}
