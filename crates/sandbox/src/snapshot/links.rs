//! Follows symbolic links inside a manifest, as the kernel would inside a copy.

use sitemend_core::manifest::{Entry, Manifest};

/// Linux gives up at the same count.
const MOST_LINKS_FOLLOWED: usize = 40;

/// Where `path` ends up, whether or not anything is there. `None` if it leaves the site on the way, or loops.
pub(crate) fn resolve(manifest: &Manifest, path: &str) -> Option<String> {
    let mut ahead: Vec<&str> = path.rsplit('/').collect();
    let mut reached: Vec<&str> = Vec::new();
    let mut followed = 0;
    while let Some(part) = ahead.pop() {
        match part {
            "" | "." => {}
            ".." => {
                reached.pop()?;
            }
            name => {
                reached.push(name);
                if let Some(Entry::Symlink { target }) = manifest.0.get(&reached.join("/")) {
                    followed += 1;
                    if target.starts_with('/') || followed > MOST_LINKS_FOLLOWED {
                        return None;
                    }
                    reached.pop();
                    ahead.extend(target.rsplit('/'));
                }
            }
        }
    }
    Some(reached.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(links: &[(&str, &str)]) -> Manifest {
        Manifest(links.iter().map(|&(path, target)| (path.into(), Entry::Symlink { target: target.into() })).collect())
    }

    #[test]
    fn follows_links_that_stay_inside() {
        let manifest = links(&[("public/assets", "../shared"), ("shared/logo", "v2/logo.png")]);
        assert_eq!(resolve(&manifest, "public/assets/logo").as_deref(), Some("shared/v2/logo.png"));
    }

    #[test]
    fn a_chain_of_innocent_links_can_leave() {
        let manifest = links(&[("a/b/top", "../.."), ("out", "a/b/top/.."), ("loop", "loop"), ("etc", "/etc")]);
        assert_eq!(resolve(&manifest, "a/b/top").as_deref(), Some(""));
        for path in ["out", "loop", "etc/passwd", "../x"] {
            assert_eq!(resolve(&manifest, path), None, "{path}");
        }
    }
}
