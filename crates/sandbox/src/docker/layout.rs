//! What an image says about where the copy goes, who owns it, and what lies beside it.

use std::fs::File;
use std::path::Path;

use bollard::models::{ContainerCreateBody, HostConfig, ImageInspect, Mount};
use sitemend_core::manifest::{Entry, Manifest};
use sitemend_core::settings::{Command, Image};

use super::engine::{Engine, scratch_file};
use super::process::volume;
use super::relay::RELAY_USER;
use super::sweep;
use crate::built::{Built, TOOL_CACHES};
use crate::cell::{python_path, random_port};
use crate::copy::{self, Owner};
use crate::error::{OrEngine, Result, SandboxError};
use crate::fetched::text_of;
use crate::sandbox::SandboxOptions;
use crate::snapshot::Snapshot;

const DEFAULT_FOLDER: &str = "/site";
/// Nearly every image has a name for it, which some programs insist on.
pub(super) const NOBODY: Owner = Owner { user: 65534, group: 65534 };

const PACKAGE_FOLDERS: [&str; 4] = ["node_modules", "vendor", ".venv", "venv"];

pub(super) struct Layout {
    pub folder: String,
    pub user: Owner,
    /// The same for all copies, since `setup` may write it down. If a Dockerfile exposes one port, its site may well
    /// listen there whatever `$PORT` says.
    pub port: u16,
    pub env: Vec<(String, String)>,
    pub built: Option<Built>,
    /// Read-only volumes of installed packages, for all copies.
    pub packages: Vec<Mount>,
    /// Folders inside those that tools expect to write to.
    pub tool_caches: Vec<String>,
}

pub(super) fn working_folder(image: &ImageInspect) -> String {
    declared_folder(image).unwrap_or(DEFAULT_FOLDER).to_owned()
}

fn declared_folder(image: &ImageInspect) -> Option<&str> {
    let folder = image.config.as_ref()?.working_dir.as_deref()?.trim_end_matches('/');
    (!matches!(folder, "" | "/tmp")).then_some(folder)
}

impl Layout {
    /// `image` is `base` with `install` done.
    pub async fn of(
        engine: &Engine,
        base: &ImageInspect,
        image: &str,
        baseline: &Snapshot,
        options: &SandboxOptions,
    ) -> Result<Self> {
        let config = base.config.clone().unwrap_or_default();
        let user = config.user.as_deref().filter(|user| !matches!(user.split(':').next(), Some("" | "0" | "root")));
        let was_installed = !options.site.install.is_empty();
        let has_dockerfile = matches!(options.site.image, Some(Image::Dockerfile(_)));
        let port = match config.exposed_ports.as_deref() {
            Some([port]) if has_dockerfile => port.strip_suffix("/tcp").and_then(|port| port.parse().ok()),
            _ => None,
        };
        let mut layout = Self {
            folder: working_folder(base),
            user: NOBODY,
            port: options.site.port.or(port).unwrap_or_else(random_port),
            env: Vec::new(),
            built: None,
            packages: Vec::new(),
            tool_caches: Vec::new(),
        };
        if user.is_some() || was_installed || declared_folder(base).is_some() {
            layout.look_inside(engine, image, user, baseline, options).await?;
        }
        layout.share_packages(engine, image, options).await?;
        // An image's own user may have packages in its home.
        if layout.user == NOBODY {
            layout.env.push(("HOME".to_owned(), "/tmp".to_owned()));
        }
        if let Some(path) = python_path(baseline, &layout.folder).filter(|_| was_installed || has_dockerfile) {
            let inherited = config.env.iter().flatten().filter_map(|variable| variable.strip_prefix("PYTHONPATH="));
            let folders: Vec<&str> = [path.as_str()].into_iter().chain(inherited).collect();
            layout.env.push(("PYTHONPATH".to_owned(), folders.join(":")));
        }
        Ok(layout)
    }

    /// Reads through a container that is never started.
    async fn look_inside(
        &mut self,
        engine: &Engine,
        image: &str,
        user: Option<&str>,
        baseline: &Snapshot,
        options: &SandboxOptions,
    ) -> Result<()> {
        if let Some(user) = user {
            self.user = find_user(user, &accounts(engine, image, &options.scratch).await?).unwrap_or(NOBODY);
        }
        let name = engine.new_name("image");
        engine.create(&name, idle_container(image, Vec::new())).await?;
        let archive = options.scratch.join(format!("{name}.tar"));
        let file = File::create(&archive).or_engine("keep the image's working folder")?;
        let found = engine.download(&name, &self.folder, file).await?;
        if found.is_some() {
            self.built = Some(Built::read(archive, baseline, &PACKAGE_FOLDERS).await?);
        }
        engine.in_background({
            let engine = engine.clone();
            async move { sweep::remove(&engine, &[name], &[]).await }
        });
        Ok(())
    }

    /// Docker fills a new volume with what the image has at its place.
    async fn share_packages(&mut self, engine: &Engine, image: &str, options: &SandboxOptions) -> Result<()> {
        let Some(built) = self.built.as_ref().filter(|built| !built.shared.is_empty()) else { return Ok(()) };
        let mount = |folder| volume(engine, &engine.new_name("packages"), &format!("{}/{folder}", self.folder));
        let (holder, mounts) = (engine.new_name("holder"), built.shared.iter().map(mount).collect::<Vec<_>>());
        engine.create_slowly(&holder, idle_container(image, mounts.clone())).await?;
        if built.is_shared("node_modules") {
            let modules = format!("{}/node_modules", self.folder);
            let places = Manifest(TOOL_CACHES.map(|name| (name.to_owned(), Entry::Folder)).into());
            let places = Snapshot::from_manifest(built.baseline.store(), places);
            let places = copy::archive(&places, None, self.user, &options.scratch).await?;
            engine.upload(&holder, &modules, places.into_file()).await?;
            self.tool_caches = TOOL_CACHES.map(|name| format!("{modules}/{name}")).into();
        }
        self.packages = mounts.into_iter().map(|mount| Mount { read_only: Some(true), ..mount }).collect();
        Ok(())
    }

    /// Sources that the image holds outside its working folder are the baseline's for ever.
    pub fn refuse_sources_elsewhere(&self, command: &Command, baseline: &Snapshot) -> Result<()> {
        let is_stale = |argument: &&String| {
            argument.starts_with('/')
                && !argument.starts_with(&format!("{}/", self.folder))
                && argument.match_indices('/').any(|(slash, _)| baseline.has_file(&argument[slash + 1..]))
        };
        command.iter().find(is_stale).map_or(Ok(()), |argument| {
            Err(SandboxError::input(
                format!(
                    "`command` runs {argument}, outside the copy at {}, so no patch would take effect",
                    self.folder
                ),
                "use a path relative to the site, or make that folder the image's WORKDIR",
            ))
        })
    }
}

fn idle_container(image: &str, mounts: Vec<Mount>) -> ContainerCreateBody {
    let host_config = HostConfig { network_mode: Some("none".to_owned()), mounts: Some(mounts), ..Default::default() };
    ContainerCreateBody {
        image: Some(image.to_owned()),
        entrypoint: Some(vec!["never-run".to_owned()]),
        host_config: Some(host_config),
        ..Default::default()
    }
}

/// An archive of one path of an image. The container that it is read through goes with the run.
pub(super) async fn read_from_image(engine: &Engine, image: &str, path: &str, scratch: &Path) -> Result<Option<File>> {
    let name = engine.new_name("image");
    engine.create(&name, idle_container(image, Vec::new())).await?;
    engine.download(&name, path, scratch_file(scratch)?).await
}

/// The image's /etc/passwd.
pub(super) async fn accounts(engine: &Engine, image: &str, scratch: &Path) -> Result<String> {
    let archive = read_from_image(engine, image, "/etc/passwd", scratch).await?;
    Ok(archive.and_then(|archive| text_of(archive, 1 << 20)).unwrap_or_default())
}

/// `user` is `name` or `number`, perhaps with `:group`. Nothing of a site's may run as root, or as its relay.
pub(super) fn find_user(user: &str, accounts: &str) -> Option<Owner> {
    let (name, group) = user.split_once(':').unwrap_or((user, ""));
    let account = accounts.lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        [login, _, user, group, ..] if login == name || user == name => Some((user, group)),
        _ => None,
    });
    let (user, own_group) = account.unwrap_or((name, name));
    Some(Owner {
        user: user.parse().ok().filter(|user| ![0, RELAY_USER].contains(user))?,
        group: group.parse().or_else(|_| own_group.parse()).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_users_by_name_or_number() {
        let accounts = "root:x:0:0::/root:/bin/sh\nnode:x:1000:1001::/home/node:/bin/sh\n";
        let find = |user| find_user(user, accounts).map(|owner| (owner.user, owner.group));
        assert_eq!(find("node"), Some((1000, 1001)));
        assert_eq!(find("1000:staff"), Some((1000, 1001)));
        assert_eq!(find("4242:7"), Some((4242, 7)));
        assert_eq!([find("stranger"), find("root"), find("65533")], [None; 3]);
    }
}
