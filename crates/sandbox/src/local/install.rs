//! `install` for the local sandbox: into a cached folder of its own, never into the user's environment.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sitemend_core::manifest::{Entry, file_name};
use sitemend_core::settings::Command;

use super::confine::Confinement;
use super::{Backend, archive, scrubbed_environment, unpack};
use crate::built::{Built, TOOL_CACHES};
use crate::cell::python_path;
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::fetched::pack;
use crate::install::{INSTALL_TIMEOUT, Inputs, Progress, inputs_to_try, may_need_more_files};
use crate::output::Tail;
use crate::snapshot::Snapshot;
use crate::store::create_private_folder;

/// Written last, so it also marks the install as complete.
const ARCHIVE: &str = "built.tar";

const SYSTEM_INSTALLERS: [&str; 12] =
    ["apt", "apt-get", "dpkg", "apk", "dnf", "yum", "pacman", "zypper", "brew", "conda", "sudo", "doas"];

/// How this machine reaches its package indexes.
const NETWORK_VARIABLES: [&str; 13] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST",
    "UV_DEFAULT_INDEX",
    "NPM_CONFIG_REGISTRY",
];

pub(super) struct Installed {
    folder: PathBuf,
    pub built: Built,
    /// The files that `install` saw.
    pub inputs: Snapshot,
}

impl Installed {
    async fn at(cache: &Path, inputs: &Inputs, baseline: &Snapshot) -> Result<Self> {
        let folder = cache.join(&inputs.key);
        // Node's alone: other loaders find the site's sources from their own real path.
        Ok(Self {
            built: Built::read(folder.join(ARCHIVE), baseline, &["node_modules"]).await?,
            folder,
            inputs: inputs.files.clone(),
        })
    }

    pub fn link_shared(&self, copy: &Path) -> io::Result<()> {
        // A clone has its links already.
        self.built
            .shared
            .iter()
            .filter(|name| !copy.join(name).exists())
            .try_for_each(|name| link_packages(&self.folder.join("site").join(name), &copy.join(name)))
    }

    pub fn environment(&self, copy: &Path) -> BTreeMap<String, String> {
        let mut env = prefix_environment(&self.folder);
        let python_path = python_path(&self.built.baseline, &copy.to_string_lossy());
        env.extend(python_path.map(|path| ("PYTHONPATH".to_owned(), path)));
        env
    }
}

pub(super) async fn ensure(backend: &Backend, baseline: &Snapshot, progress: Progress<'_>) -> Result<Installed> {
    let commands = &backend.options.site.install;
    refuse_system_installers(commands)?;
    let cache = backend.options.cache.join("installs");
    let cache =
        create_private_folder(&cache).and_then(|()| cache.canonicalize()).or_engine("make the install cache")?;
    let tries = inputs_to_try(baseline, commands, &interpreters());
    let _lock = lock(&cache.join(format!("{}.lock", tries[0].key)), progress).await?;

    if let Some(inputs) = tries.iter().find(|inputs| cache.join(&inputs.key).join(ARCHIVE).exists()) {
        return Installed::at(&cache, inputs, baseline).await;
    }
    let mut result = Err(SandboxError::closed());
    for inputs in &tries {
        let folder = cache.join(&inputs.key);
        // What an interrupted install left.
        tokio::fs::remove_dir_all(&folder).await.ok();
        result = install(backend, inputs, &folder, progress).await.map(|()| inputs);
        if !may_need_more_files(&result) {
            break;
        }
        tokio::fs::remove_dir_all(&folder).await.ok();
    }
    Installed::at(&cache, result?, baseline).await
}

async fn install(backend: &Backend, inputs: &Inputs, folder: &Path, progress: Progress<'_>) -> Result<()> {
    let (site, home, log) = (folder.join("site"), folder.join("home"), Tail::default());
    create_private_folder(&home).or_engine("make the install cache")?;
    unpack(&archive(&inputs.files, None, &backend.options.scratch, &log).await?, &site, &backend.tasks).await?;
    let mut env = scrubbed_environment(&home).or_engine("make the install cache")?;
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    env.extend(variables.filter(|(name, _)| NETWORK_VARIABLES.contains(&name.to_uppercase().as_str())));
    env.extend(prefix_environment(folder));

    let commands = &backend.options.site.install;
    let venv = ["python3", "-m", "venv", &folder.join("prefix").to_string_lossy()].map(str::to_owned).to_vec();
    let (group, confinement) = (backend.group(|| ())?, Confinement::new(folder, &backend.options.writable).await?);
    for command in uses_python(commands, &inputs.files).then_some(&venv).into_iter().chain(commands) {
        progress(&if *command == venv {
            "making a Python environment".to_owned()
        } else {
            format!("installing: {}", command.join(" "))
        });
        let ending = group.spawn(&confinement, command, &site, &env, &log)?.wait_at_most(INSTALL_TIMEOUT).await?;
        ending.require_success("install", command, &log)?;
    }
    let (files, folder) = (inputs.files.clone(), folder.to_owned());
    blocking(move || seal(&folder, &files).or_engine("keep what was installed")).await
}

/// One link a package. A package that is a link already, as a workspace's are, keeps its target, and so leads to the
/// copy's sources.
pub(super) fn link_packages(installed: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir(copy)?;
    for entry in fs::read_dir(installed)? {
        let entry = entry?;
        let (name, link) = (entry.file_name().to_string_lossy().into_owned(), copy.join(entry.file_name()));
        if entry.file_type()?.is_dir() && (name.starts_with('@') || name == ".bin") {
            link_packages(&entry.path(), &link)?;
        } else if !TOOL_CACHES.contains(&name.as_str()) {
            symlink(fs::read_link(entry.path()).unwrap_or_else(|_| entry.path()), link)?;
        }
    }
    Ok(())
}

fn seal(folder: &Path, sources: &Snapshot) -> io::Result<()> {
    let site = folder.join("site");
    // An editable install points here. Without the sources it can only find those of the copy.
    for (path, _) in sources.manifest().0.iter().filter(|(_, entry)| matches!(entry, Entry::File { .. })) {
        if let Some(path) = site.join(path).canonicalize().ok().filter(|path| path.starts_with(&site)) {
            fs::remove_file(path).ok();
        }
    }
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    pack(&site, draft.reopen()?)?;
    draft.persist(folder.join(ARCHIVE))?;
    fs::remove_dir_all(folder.join("home")).ok();
    Ok(())
}

/// Sends what installers would put into the system, or the user's home, to a prefix that comes first on `PATH`.
fn prefix_environment(folder: &Path) -> BTreeMap<String, String> {
    let prefix = folder.join("prefix").to_string_lossy().into_owned();
    let path = format!("{prefix}/bin:{}", std::env::var("PATH").unwrap_or_default());
    let prefixes =
        ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "NPM_CONFIG_PREFIX", "GEM_HOME", "GOPATH", "CARGO_INSTALL_ROOT"];
    let mut env: BTreeMap<_, _> = prefixes.into_iter().map(|name| (name.to_owned(), prefix.clone())).collect();
    env.extend([("PATH".to_owned(), path), ("PIP_REQUIRE_VIRTUALENV".to_owned(), "1".to_owned())]);
    env
}

fn uses_python(commands: &[Command], files: &Snapshot) -> bool {
    let is_tool =
        |word: &str| ["pip", "python", "uv", "poetry", "pdm"].iter().any(|tool| file_name(word).starts_with(tool));
    commands.iter().flatten().flat_map(|argument| argument.split(' ')).any(is_tool)
        || ["requirements.txt", "pyproject.toml"].iter().any(|name| files.has_file(name))
}

fn refuse_system_installers(commands: &[Command]) -> Result<()> {
    let mut programs = commands.iter().filter_map(|command| command.first());
    match programs.find(|program| SYSTEM_INSTALLERS.contains(&file_name(program))) {
        Some(program) => Err(SandboxError::input(
            format!("`install` runs {program}, which would change this machine under the local sandbox"),
            "use Docker, or install those packages yourself and take the command out",
        )),
        None => Ok(()),
    }
}

/// Stands in for an image in the cache key: an upgraded interpreter cannot use the old one's packages.
fn interpreters() -> String {
    let identify = |name| {
        let path = which::which(name).ok()?.canonicalize().ok()?;
        Some((path.metadata().ok()?.modified().ok()?, path))
    };
    format!("{:?}", ["python3", "node", "php", "ruby"].map(identify))
}

async fn lock(path: &Path, progress: Progress<'_>) -> Result<File> {
    let file = File::create(path).or_engine("lock the install cache")?;
    for waited in 0_u64.. {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if waited == 10 => progress("waiting for another run's install"),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(50)).await,
            Err(TryLockError::Error(error)) => return Err(error).or_engine("lock the install cache"),
            Ok(()) => break,
        }
    }
    Ok(file)
}
