//! A commit names each submodule by an id alone. The user's checkout of it can say which files that id stands for.

use std::path::Path;

use sitemend_core::manifest::inside_path;

use super::git::{self, Tree};

pub const SUBMODULE_MODE: &str = "160000";

/// `tree` with the files of the site's submodules. One whose commit the checkout lacks stays a single entry.
pub async fn expand(tree: &Tree, site: &Path, prefix: &str) -> Tree {
    let (mut expanded, mut waiting) = (Tree::new(), Vec::from_iter(tree.clone()));
    while let Some((path, (mode, id))) = waiting.pop() {
        let folder = path.strip_prefix(prefix).filter(|_| mode == SUBMODULE_MODE).and_then(inside_path);
        // In an empty folder, git would answer for the repository around it.
        let checkout = folder.map(|folder| site.join(folder)).filter(|folder| folder.join(".git").exists());
        let listing = match checkout {
            Some(checkout) => git::ask(&checkout, &["ls-tree", "-r", "-z", "--full-tree", &id]).await.ok(),
            None => None,
        };
        match listing {
            Some(listing) => {
                waiting.extend(git::tree(&listing).into_iter().map(|(file, entry)| (format!("{path}/{file}"), entry)));
            }
            None => drop(expanded.insert(path, (mode, id))),
        }
    }
    expanded
}
