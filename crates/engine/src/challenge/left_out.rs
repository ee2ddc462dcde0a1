//! `challenge.copy_complete`: an address that only the copy lacks is no fault of the site, so no patch can mend it.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use sitemend_core::manifest::{inside_path, is_secret_file};
use sitemend_core::settings::Serve;
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::rules::COPY_COMPLETE;

use super::Case;

/// A server may serve any folder. Deeper ones than `app/web/static` are not tried.
const DEEPEST_ROOT: usize = 3;

pub(super) fn examine(case: &Case) {
    let (site, manifest) = (case.runner.site, case.baseline.version.snapshot.manifest());
    let roots: BTreeSet<&str> = match &site.settings.site.serve {
        Serve::Static(folder) => [folder.as_str()].into(),
        _ => {
            let folders = manifest
                .0
                .keys()
                .flat_map(|path| path.match_indices('/').take(DEEPEST_ROOT).map(|(end, _)| &path[..end]));
            folders.chain([""]).collect()
        }
    };
    let is_left_out = |file: &String| {
        !manifest.0.contains_key(file) && !is_secret_file(file) && site.holds(file) && site.folder.join(file).is_file()
    };
    for pair in case.mended() {
        // What the patch still asks for, it has not worked around.
        let is_still_asked = |path: &str| exchanges(pair.after).any(|sent| sent.path_only() == path);
        for missing in
            exchanges(pair.before).filter(|sent| sent.status == Some(404) && !is_still_asked(sent.path_only()))
        {
            let path = percent_decode_str(missing.path_only()).decode_utf8_lossy();
            let files =
                roots.iter().flat_map(|root| [format!("./{root}/{path}"), format!("./{root}/{path}/index.html")]);
            if let Some(file) = files.filter_map(|file| inside_path(&file)).find(is_left_out) {
                let message = format!(
                    "{path} answered 404 on a copy that lacks `{file}`, which the site's folder has. \
                     Name it in `include` under [site], or build it with `setup`."
                );
                case.findings.unknown(COPY_COMPLETE, message);
            }
        }
    }
}
