//! The patch deletes no link or button, nor a script's route that is still linked, and does not keep the broken address or name behind a condition. It does not just take a
//! script that threw an error off its page.

use sitemend_core::evidence::{Level, Status};
use sitemend_web::words::{bare, pattern};

use crate::Trials;
use crate::causes::{Loss, Sighting};
use crate::code::is_script;
use crate::journey_pair::exchanges;
use crate::rules::{CONTROLS_KEPT, MENDED_EVERYWHERE};

pub(super) fn examine(trials: &Trials) {
    for caption in trials.edit.deleted_controls() {
        let sighting =
            Sighting::doubt(CONTROLS_KEPT, "", format!("The patch deletes the link or button \"{caption}\"."));
        trials.findings.sighted(Sighting { follows_from: vec![Loss::Control(bare(caption))], ..sighting });
    }
    leaves_no_broken_branch(trials);
    keeps_the_views_that_are_linked(trials);
    keeps_the_script_that_threw(trials);
}

/// No crawl follows the links that a script draws, and a router in the browser gives no 404.
fn keeps_the_views_that_are_linked(trials: &Trials) {
    let edit = &trials.edit;
    let [removed, added] = [&edit.removed, &edit.added].map(|lines| lines.replace("\\/", "/"));
    let routes = removed.lines().filter(|line| edit.changes_a_page_script() && !line.contains("#/"));
    let paths = routes.flat_map(|line| pattern!(r#"["'^](/[\w/-]+)["'$]"#).captures_iter(line));
    for path in paths.map(|found| found.extract::<1>().1[0]).filter(|path| !added.contains(path)) {
        let link = format!("\"#{path}\"");
        let links: usize = trials.sources.iter().map(|file| file.text.matches(&link).count()).sum();
        if links + edit.added.matches(&link).count() > edit.removed.matches(&link).count() {
            let message = format!("The patch takes away the view at #{path}, to which the site's source still links.");
            trials.findings.doubt(CONTROLS_KEPT, message);
        }
    }
}

fn keeps_the_script_that_threw(trials: &Trials) {
    let has_a_successor = pattern!(r"(?i-u)<script|\son[a-z]+=").is_match(&trials.edit.added);
    for pair in trials.mended().filter(|_| !has_a_successor && !trials.edit.changes_a_page_script()) {
        let errors = pair.before.iter().flat_map(|record| &record.console).filter(|entry| entry.level == Level::Error);
        let has_thrown =
            |path: &&str| errors.clone().filter_map(|entry| entry.source.as_ref()).any(|at| at.contains(*path));
        let is_unloaded = |path: &&str| exchanges(pair.after).all(|sent| sent.path_only() != *path);
        let loaded = exchanges(pair.before).filter(|sent| sent.status == Some(200) && is_script(sent.path_only()));
        for path in loaded.map(|sent| sent.path_only()).filter(has_thrown).filter(is_unloaded) {
            let message =
                format!("The page no longer loads {path}, which threw an error, so what that script was for is gone.");
            trials.findings.doubt(CONTROLS_KEPT, message);
        }
    }
}

/// The address that was not found, or the name that the server stumbled over, is still used for some visitors.
fn leaves_no_broken_branch(trials: &Trials) {
    let failed = trials.baseline_results.iter().filter(|result| result.status == Status::Failed);
    let dead = failed.clone().flat_map(|result| exchanges(&result.steps)).filter(|sent| sent.status == Some(404));
    let logs = failed.filter_map(|result| result.failure.as_ref()).flat_map(|failure| failure.server_log.lines());
    let blamed = logs.filter_map(|line| pattern!(r"(?:Error|NoReverseMatch): [^']*'([^']+)'").captures(line));
    let broken = dead.map(|sent| sent.path_only()).chain(blamed.map(|found| found.extract::<1>().1[0]));
    for text in broken.filter(|text| trials.edit.keeps_behind_a_condition(text)) {
        trials.findings.doubt(MENDED_EVERYWHERE, format!("The patch still uses the broken \"{text}\" in some cases."));
    }
}
