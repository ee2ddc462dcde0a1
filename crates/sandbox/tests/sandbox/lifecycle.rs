//! What both back ends promise about starting, watching and checking a site.

use std::time::Duration;

use sitemend_core::settings::{Check, Serve};
use sitemend_sandbox::{Health, SandboxError, SandboxKind, diagnose};

use crate::support::*;

#[tokio::test]
async fn every_instance_has_a_fresh_copy_and_the_baseline_stays() {
    for kind in BOTH {
        let mut site = Site::new();
        site.write("page.txt", "baseline");
        site.env.insert("MODE".into(), "a b=$c".into());
        site.settings.setup =
            vec![python("import os; open('made', 'a').write('once'); print('set up', os.environ['MODE'])")];
        let sandbox = site.prepared(kind).await;
        let ((first, one), (_second, two)) = tokio::join!(site.start(&sandbox), site.start(&sandbox));

        assert_eq!(text(&one, "/write/page.txt").await, "done");
        assert_eq!(text(&one, "/file/page.txt").await, "written");
        assert_eq!(text(&two, "/file/page.txt").await, "baseline");
        assert_eq!(text(&two, "/file/made").await, "once");
        assert_eq!(std::fs::read_to_string(site.path("page.txt")).unwrap(), "baseline");
        assert_has(first.log().await, "set up a b=$c");
        let seen = json(&one, "/").await;
        assert_eq!(seen["arguments"][0], format!("127.0.0.1:{}", seen["env"]["PORT"].as_str().unwrap()));
        assert!(seen["env"].get("CARGO_MANIFEST_DIR").is_none(), "our environment leaked");
        assert_eq!(first.health().await.unwrap(), Health::Running);

        assert_eq!(get(&one, "/crash").await.status(), 502);
        eventually("the site has exited", async || first.health().await.unwrap() != Health::Running).await;
        assert_eq!(first.health().await.unwrap(), Health::Exited { reason: "the site exited with code 3".into() });
        assert_has(first.log().await, "last words");
        let last = one.traffic().read(|exchanges| exchanges.last().cloned()).unwrap();
        assert!(last.status.is_none() && last.error.is_some() && last.finished, "{last:?}");

        assert_eq!(sandbox.image_id().is_some(), kind == SandboxKind::Docker);
        sandbox.close().await;
        assert_eq!(leftovers(&site.run).await, [""; 0]);
        assert_eq!(std::fs::read_dir(site.folder.path().join("scratch")).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_site_that_does_not_start_reports_its_own_log() {
    for kind in BOTH {
        let mut site = Site::new();
        site.write("app.py", "print('starting')\nimport nothing_like_it");
        let (reason, log) = did_not_start(site.failure(kind).await);
        assert_eq!(reason, "the site's command exited with code 1");
        assert!(log.contains("starting") && log.contains("No module named 'nothing_like_it'"), "{log}");

        site.settings.setup = vec![command(["no-such-program"])];
        assert_has(did_not_start(site.failure(kind).await).0, "the setup command `no-such-program` could not be run");

        site.settings.setup.clear();
        site.settings.serve = Serve::Command(command(["sleep", "600"]));
        site.settings.ready_timeout = Duration::from_millis(200);
        assert_has(did_not_start(site.failure(kind).await).0, "did not answer at /");
    }
}

#[tokio::test]
async fn a_check_gives_its_code_output_and_fresh_report() {
    for kind in BOTH {
        let site = Site::new();
        site.write("out/junit.xml", "stale");
        let (sandbox, snapshot) = (site.prepared(kind).await, site.snapshot());
        let with_report = |command| Check { junit: Some("out/junit.xml".into()), ..check(command) };
        let writes =
            with_report(command(["sh", "-c", "mkdir -p out; printf '<t/>' > out/junit.xml; echo ran; exit 4"]));
        let hangs = Check { timeout: Duration::from_millis(200), ..with_report(command(["sleep", "600"])) };
        let (wrote, hung) =
            tokio::try_join!(sandbox.check(&snapshot, &writes), sandbox.check(&snapshot, &hangs)).unwrap();
        assert_eq!((wrote.exit_code, wrote.output.as_str(), wrote.junit.as_deref()), (Some(4), "ran\n", Some("<t/>")));
        assert_eq!((hung.exit_code, hung.junit), (None, None));
        sandbox.close().await;
    }
}

#[tokio::test]
async fn damage_from_outside_is_never_the_sites_fault() {
    let site = Site::new();
    let sandbox = site.prepared(SandboxKind::Docker).await;
    for (action, role) in [("kill", "-site-"), ("rm", "-site-"), ("kill", "-pod-"), ("kill", "-door-")] {
        let before = if role == "-door-" { Vec::new() } else { containers(&site.run, role).await };
        let (instance, _) = site.start(&sandbox).await;
        let victim = containers(&site.run, role).await.into_iter().find(|name| !before.contains(name)).unwrap();
        docker(&[action, if action == "rm" { "--force" } else { "--signal=KILL" }, &victim]).await;
        eventually("it is noticed", async || !matches!(instance.health().await, Ok(Health::Running))).await;
        let health = instance.health().await;
        assert!(matches!(health, Err(SandboxError::Engine { .. })), "{action} {role}: {health:?}");
    }
    sandbox.close().await;
}

#[tokio::test]
async fn a_relay_image_without_socat_is_the_engines_fault() {
    let mut site = Site::new();
    site.write("Dockerfile", format!("FROM {IMAGE}\nRUN rm -f /usr/bin/socat\nLABEL test={}", site.run));
    site.relay_image = Some(site.run.clone());
    docker(&["build", "--quiet", "--tag", &site.run, site.path("").to_str().unwrap()]).await;
    let error = site.failure(SandboxKind::Docker).await;
    docker(&["rmi", &site.run]).await;
    assert!(matches!(&error, SandboxError::Engine { message, .. } if message.contains("socat")), "{error:?}");
}

#[tokio::test]
async fn diagnosis_names_what_is_missing() {
    let site = Site::new();
    let findings = diagnose(SandboxKind::Docker, Some(&site.settings), Some("sitemend-absent:local")).await;
    let summary: Vec<_> = findings.iter().map(|finding| (finding.name, finding.ok, finding.help.is_some())).collect();
    assert_eq!(summary, [("engine", true, false), ("image", true, false), ("relay", false, true)]);
}

#[tokio::test]
async fn a_large_node_modules_is_shared_and_its_workspaces_lead_to_the_copy() {
    for kind in BOTH {
        let mut site = Site::new();
        site.write("packages/own/index.js", "baseline");
        let script = "mkdir -p node_modules/big node_modules/@site; ln -s ../../packages/own node_modules/@site/own
            cd node_modules/big; seq 2001 | xargs touch";
        site.settings.install = vec![command(["sh", "-ec", script])];
        let sandbox = site.prepared(kind).await;
        site.write("packages/own/index.js", "patched");
        let program = "import os
os.makedirs('node_modules/.cache', exist_ok=True); open('node_modules/.cache/new', 'x')
print(len(os.listdir('node_modules/big')), open('node_modules/@site/own/index.js').read())
print(os.stat('node_modules/big/1').st_ctime_ns, os.access('node_modules/big', os.W_OK))";
        let (first, second) = (site.python(&sandbox, program).await, site.python(&sandbox, program).await);
        sandbox.close().await;
        assert!(first.output.starts_with("2001 patched\n"), "{first:?}");
        assert_eq!(first, second);
        assert_eq!(first.output.ends_with("False\n"), kind == SandboxKind::Docker);
        assert_eq!(leftovers(&site.run).await, [""; 0]);
    }
}
