//! A site in memory, and real git to compare with.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use sitemend_core::gate::{Baseline, GatedPatch, Policy, Rejection, Strictness, check};
use sitemend_core::manifest::{Entry, Manifest, SourceFile};
use sitemend_core::outcome::Reason;
use sitemend_core::patch::{Edit, NewFile, Occurrence, Patch, Proposal};
use sitemend_core::redact::Redactor;
use sitemend_core::settings::GateSettings;

#[derive(Debug, Default, Clone)]
pub struct Site {
    pub files: BTreeMap<String, Vec<u8>>,
    pub modes: BTreeMap<String, u32>,
    pub others: BTreeMap<String, Entry>,
    /// In the folder, but not in the copy.
    pub ignored: BTreeMap<String, Vec<u8>>,
    pub settings: GateSettings,
    pub protected: Vec<String>,
    pub allowed_origins: BTreeSet<String>,
    pub secrets: Vec<&'static str>,
    pub journeys: Vec<String>,
    pub strictness: Strictness,
}

impl Site {
    pub fn of<B: AsRef<[u8]>>(files: &[(&str, B)]) -> Self {
        let files = files.iter().map(|(path, bytes)| (path.to_string(), bytes.as_ref().to_vec())).collect();
        Self { files, ..Self::default() }
    }

    pub fn trusted(&self) -> Self {
        Self { strictness: Strictness::Trusted, ..self.clone() }
    }

    pub fn check(&self, proposal: &Proposal) -> Result<GatedPatch, Rejection> {
        let entry = |(path, bytes): (&String, &Vec<u8>)| {
            let mode = self.modes.get(path).copied().unwrap_or(0o644);
            (path.clone(), Entry::File { hash: String::new(), size: bytes.len() as u64, mode })
        };
        let manifest = Manifest(self.files.iter().map(entry).chain(self.others.clone()).collect());
        let source = |(path, bytes): (&String, &Vec<u8>)| SourceFile {
            path: path.clone(),
            text: String::from_utf8_lossy(bytes).into_owned(),
        };
        let sources: Vec<SourceFile> = self.files.iter().map(source).collect();
        let baseline = Baseline {
            manifest: &manifest,
            sources: &sources,
            read: &|path| self.files.get(path).or(self.ignored.get(path)).cloned(),
            exists_outside_copy: &|path| self.ignored.contains_key(path),
        };
        let policy = Policy {
            settings: &self.settings,
            protected: &self.protected,
            allowed_origins: &self.allowed_origins,
            redactor: &Redactor::new(self.secrets.iter().copied()),
            journeys: &self.journeys,
            strictness: self.strictness,
        };
        check(proposal, &baseline, &policy)
    }

    /// Why the proposal is rejected, or else doubted.
    pub fn reasons(&self, proposal: &Proposal) -> Vec<Reason> {
        self.check(proposal).map_or_else(|rejection| rejection.reasons, |gated| gated.doubts().to_vec())
    }

    pub fn rules(&self, proposal: &Proposal) -> Vec<String> {
        rules_of(&self.reasons(proposal))
    }

    pub fn messages(&self, proposal: &Proposal) -> String {
        messages_of(&self.reasons(proposal))
    }

    /// Every file after the proposal, which must pass.
    #[track_caller]
    pub fn after(&self, proposal: &Proposal) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.files.clone();
        for change in self.check(proposal).unwrap().changes() {
            match &change.after {
                Some(bytes) => files.insert(change.path.clone(), bytes.clone()),
                None => files.remove(&change.path),
            };
        }
        files
    }

    pub fn write_to(&self, folder: &Path) {
        for (path, bytes) in &self.files {
            let file = folder.join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(&file, bytes).unwrap();
            let mode = self.modes.get(path).copied().unwrap_or(0o644);
            std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
        }
    }
}

/// The ids of the rules, in order and once each.
pub fn rules_of(reasons: &[Reason]) -> Vec<String> {
    let ids: BTreeSet<String> = reasons.iter().map(|reason| reason.rule["gate.".len()..].to_owned()).collect();
    ids.into_iter().collect()
}

pub fn messages_of(reasons: &[Reason]) -> String {
    reasons.iter().map(|reason| reason.message.as_str()).collect::<Vec<_>>().join("\n")
}

pub fn edit(file: &str, find: &str, replace: &str) -> Edit {
    Edit { file: file.to_owned(), find: find.to_owned(), replace: replace.to_owned(), occurrence: Occurrence::Only }
}

pub fn edits(edits: impl IntoIterator<Item = Edit>) -> Proposal {
    Proposal::Edits(Patch { edits: edits.into_iter().collect(), ..Patch::default() })
}

pub fn create(path: &str, text: &str) -> Proposal {
    edits([edit(path, "", text)])
}

pub fn whole(path: &str, bytes: impl AsRef<[u8]>, mode: u32) -> (String, Option<NewFile>) {
    (path.to_owned(), Some(NewFile { bytes: bytes.as_ref().to_vec(), mode }))
}

#[track_caller]
pub fn parse(bytes: impl AsRef<[u8]>) -> Proposal {
    Proposal::parse("fix.patch", bytes.as_ref()).unwrap()
}

/// Runs git, untouched by the user's settings, and gives what it printed.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments);
    let output = command.current_dir(folder).output().expect("git is installed");
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
