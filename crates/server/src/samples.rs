//! The sample sites, with their journeys and faults, inside the binary.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::{InputError, closest};
use sitemend_core::patch::Patch;
use sitemend_core::settings::SETTINGS_FILE;

static SITES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../sites");
static JOURNEYS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../acceptance");
const JOURNEYS_FOLDER: &str = "acceptance";

#[derive(Serialize, JsonSchema)]
pub struct SampleList {
    pub samples: Vec<Sample>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sample {
    pub name: String,
    pub faults: Vec<Fault>,
}

#[derive(Serialize, JsonSchema)]
pub struct Fault {
    pub name: String,
    pub description: String,
    #[serde(skip)]
    patch: Patch,
}

/// What `sample NAME` prints.
#[derive(Serialize, JsonSchema)]
pub struct WrittenSample {
    pub sample: String,
    pub folder: PathBuf,
    pub faults: Vec<String>,
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn list() -> SampleList {
    let sites = SITES.dirs().filter(|site| site.contains(site.path().join(SETTINGS_FILE)));
    let sample = |name: String| Sample { faults: faults(&name), name };
    SampleList { samples: sites.map(|site| sample(site.path().to_string_lossy().into_owned())).collect() }
}

/// Writes a sample with the named faults planted into `folder`, which must be new or empty.
pub fn write(name: &str, faults: &[String], folder: &Path) -> Result<WrittenSample, InputError> {
    let samples = list().samples;
    let sample = pick(&samples, |sample| &sample.name, name, "sample")?;
    let mut files = Files::new();
    gather(SITES.get_dir(&sample.name), Path::new(""), &mut files);
    gather(JOURNEYS.get_dir(&sample.name), Path::new(JOURNEYS_FOLDER), &mut files);
    let beside_the_site = format!("../../{JOURNEYS_FOLDER}/{}", sample.name);
    files.entry(SETTINGS_FILE.into()).and_modify(|bytes| {
        *bytes = String::from_utf8_lossy(bytes).replace(&beside_the_site, JOURNEYS_FOLDER).into();
    });
    let mut planted = Vec::new();
    for typed in faults {
        let fault = pick(&sample.faults, |fault| &fault.name, typed, &format!("fault of {}", sample.name))?;
        if !planted.contains(&fault.name) {
            plant(fault, &mut files)?;
            planted.push(fault.name.clone());
        }
    }
    if fs::read_dir(folder).map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(InputError::new(format!("{} already exists", folder.display())).help("name a new folder"));
    }
    let unwritable = |cause| InputError::new(format!("cannot write into {}: {cause}", folder.display()));
    for (path, bytes) in files {
        let path = folder.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes)).map_err(unwritable)?;
    }
    let folder = folder.canonicalize().map_err(unwritable)?;
    Ok(WrittenSample { sample: sample.name.clone(), folder, faults: planted })
}

fn faults(sample: &str) -> Vec<Fault> {
    let files = SITES.get_dir(format!("{sample}-faults")).into_iter().flat_map(Dir::files);
    let fault = |file: &include_dir::File| {
        let name = file.path().file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
        let patch = Patch::from_json(&name, file.contents_utf8()?).expect("the samples' faults are valid patches");
        Some(Fault { name, description: patch.root_cause.clone(), patch })
    };
    files.filter_map(fault).collect()
}

fn pick<'a, T>(known: &'a [T], name: fn(&T) -> &String, typed: &str, kind: &str) -> Result<&'a T, InputError> {
    known.iter().find(|each| name(each).eq_ignore_ascii_case(typed.trim())).ok_or_else(|| {
        let names: Vec<&str> = known.iter().map(|each| name(each).as_str()).collect();
        let help = closest(typed, names.iter().copied())
            .map_or_else(|| format!("there are {}", names.join(", ")), |name| format!("did you mean {name}?"));
        InputError::new(format!("no {kind} is called \"{typed}\"")).help(help)
    })
}

fn gather(folder: Option<&Dir>, into: &Path, files: &mut Files) {
    // Running a sample in place, before the build, may have left this behind.
    let Some(folder) = folder.filter(|folder| !folder.path().ends_with("__pycache__")) else { return };
    let place = |path: &Path| into.join(path.file_name().unwrap_or_default());
    files.extend(folder.files().map(|file| (place(file.path()), file.contents().to_vec())));
    folder.dirs().for_each(|inner| gather(Some(inner), &place(inner.path()), files));
}

fn plant(fault: &Fault, files: &mut Files) -> Result<(), InputError> {
    for edit in &fault.patch.edits {
        let bytes = files.entry(edit.file.clone().into()).or_default();
        let text = String::from_utf8_lossy(bytes);
        if text.matches(&edit.find).count() != 1 {
            let message = format!("the fault {} changes the same text of {} as another one", fault.name, edit.file);
            return Err(InputError::new(message).help("plant only one of them"));
        }
        *bytes = text.replace(&edit.find, &edit.replace).into();
    }
    Ok(())
}
