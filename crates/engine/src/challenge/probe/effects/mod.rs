//! What actions do to the site's data: its rows, files and mail. The checks themselves are in `sitemend_judge`.

mod kept;
mod mended;
mod observe;
mod other_users;

use sitemend_core::settings::Serve;

use super::reenact::Script;
use super::unused_forms::UnusedForm;
use crate::challenge::Case;
use crate::challenge::story::changes_method;
use crate::challenge::words::{is_logout, pattern};
use crate::rig::Mishap;

pub(super) async fn challenge(
    case: &Case<'_>,
    scripts: &[Script<'_>],
    logins: &[Script<'_>],
    login: Option<&Script<'_>>,
    forms: &[UnusedForm],
) -> Result<(), Mishap> {
    if !matches!(case.rig.site.settings.site.serve, Serve::Command(_)) {
        return Ok(());
    }
    // Logging in and out changes a session, which other challenges look at.
    let writes = |script: &&Script| {
        changes_method(&script.request.method) && !script.only_logs_in() && !is_logout(&script.request.path)
    };
    let (mended, kept): (Vec<&Script>, Vec<&Script>) =
        scripts.iter().filter(writes).partition(|script| script.is_mended());
    for script in mended {
        mended::challenge(case, script, logins).await?;
    }
    if case.edit.touches_server() || may_change_what_is_sent(case) {
        kept::challenge(case, &kept, login, forms).await?;
    }
    if case.edit.touches_server() {
        other_users::challenge(case, &kept, logins).await?;
    }
    Ok(())
}

fn may_change_what_is_sent(case: &Case) -> bool {
    case.edit.changes_page
        || case.edit.changes_attribute(pattern!(r#"(?i)\b(?:name|value|(?:form)?action)\s*=\s*("[^"]*"|\S+)"#))
}
