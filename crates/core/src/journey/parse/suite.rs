//! Files into journeys: includes spliced in, uploads read, names checked.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::outline::{self, Outline};
use super::step::Arguments;
use super::{action, values};
use crate::document::{Node, Parsed, Value, path};
use crate::input::{InputError, Location};
use crate::journey::{Action, Journey, Step, Upload};

const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_JOURNEY_STEPS: usize = 5_000;
const MAX_SUITE_STEPS: usize = 500_000;
/// All that `include` may add to a suite, so that a few nested ones cannot fill memory.
const MAX_INCLUDED_BYTES: usize = 256 << 20;
const MAX_UPLOAD_BYTES: usize = 64 << 20;

type Read<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>;

/// Every journey in `files`, in order. `read` is asked once for each file, include and upload, by a path that is
/// relative to whatever `files` are relative to. It decides what may be read; its error says why not.
pub fn parse_suite(files: &[String], read: Read) -> Result<Vec<Journey>, InputError> {
    let mut suite = Suite {
        read,
        outlines: HashMap::new(),
        uploads: HashMap::new(),
        chain: Vec::new(),
        used: HashSet::new(),
        steps: 0,
        included_bytes: 0,
    };
    let mut journeys = Vec::new();
    let mut fragments = Vec::new();
    let mut names: HashMap<String, Location> = HashMap::new();
    for file in files.iter().map(|file| path::normalise(file)) {
        for outline in suite.outlines(&file, None)?.iter() {
            let Some(name) = &outline.name else {
                fragments.push((file.clone(), outline.start.clone()));
                continue;
            };
            let (location, name) = (name.location(), name.name()?);
            if let Some(first) = names.insert(name.clone(), location.clone()) {
                let error = InputError::new(format!("two journeys are named `{name}`")).at(location);
                return Err(error.help(format!("the other is at {first}; rename one of them")));
            }
            let steps = suite.steps_of(&file, outline)?;
            journeys.push(Journey { name, tags: outline.tags.clone(), location, steps });
        }
    }
    match fragments.iter().find(|(file, _)| !suite.used.contains(file)) {
        Some((_, start)) => Err(start
            .error("these steps have no `name`, and no journey includes them, so they would never run")
            .help("add `name: …` above `steps` to make them a journey, or `include` this file in one")),
        None => Ok(journeys),
    }
}

struct Suite<'a> {
    read: Read<'a>,
    outlines: HashMap<String, Rc<[Outline]>>,
    uploads: HashMap<String, Arc<[u8]>>,
    /// The files being spliced, outermost first.
    chain: Vec<String>,
    /// The files that some journey includes or uploads.
    used: HashSet<String>,
    steps: usize,
    included_bytes: usize,
}

impl Suite<'_> {
    fn read_file(&mut self, file: &str, named_at: Option<&Node>) -> Parsed<Vec<u8>> {
        (self.read)(file).map_err(|cause| {
            let message = format!("cannot read {file}: {cause}");
            named_at.map_or_else(|| InputError::new(&message), |node| node.error(&message))
        })
    }

    fn outlines(&mut self, file: &str, named_at: Option<&Node>) -> Parsed<Rc<[Outline]>> {
        if let Some(outlines) = self.outlines.get(file) {
            return Ok(Rc::clone(outlines));
        }
        let bytes = self.read_file(file, named_at)?;
        let outlines: Rc<[Outline]> = outline::of_file(file, &bytes)?.into();
        self.outlines.insert(file.to_owned(), Rc::clone(&outlines));
        Ok(outlines)
    }

    fn steps_of(&mut self, file: &str, outline: &Outline) -> Parsed<Vec<Step>> {
        self.chain.push(file.to_owned());
        let mut steps = Vec::new();
        self.append(file, &outline.steps, &mut steps)?;
        self.chain.pop();
        if steps.is_empty() { Err(outline::no_steps(&outline.steps)) } else { Ok(steps) }
    }

    fn append(&mut self, file: &str, list: &Node, steps: &mut Vec<Step>) -> Parsed<()> {
        for node in list.items() {
            // An alias of a list of steps.
            if matches!(node.value, Value::List(_)) {
                self.append(file, node, steps)?;
                continue;
            }
            let arguments = Arguments::of(node)?;
            let timeout = arguments.timeout()?;
            let step = |action| Step { action, timeout, location: node.location() };
            match arguments.action {
                "include" => {
                    let included = self.include(file, arguments.bare_or("file", "include: login.yaml")?)?;
                    steps.extend(included.into_iter().map(|step| Step { timeout: step.timeout.or(timeout), ..step }));
                }
                "upload" => steps.push(step(self.upload(file, &arguments)?)),
                _ => steps.extend(action::actions(&arguments)?.into_iter().map(step)),
            }
            self.steps += 1;
            if steps.len() > MAX_JOURNEY_STEPS {
                return Err(node.error(format!("a journey may have at most {MAX_JOURNEY_STEPS} steps")));
            }
            if self.steps > MAX_SUITE_STEPS {
                return Err(node.error(format!("a suite may have at most {MAX_SUITE_STEPS} steps")));
            }
        }
        Ok(())
    }

    fn include(&mut self, from: &str, named_at: &Node) -> Parsed<Vec<Step>> {
        let file = self.resolve(from, named_at)?;
        if let Some(first) = self.chain.iter().position(|outer| *outer == file) {
            let circle = self.chain[first..].join(" -> ");
            return Err(named_at.error(format!("these files include each other in a cycle: {circle} -> {file}")));
        }
        if self.chain.len() > MAX_INCLUDE_DEPTH {
            return Err(named_at.error(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")));
        }
        let outlines = self.outlines(&file, Some(named_at))?;
        let [outline] = &*outlines else {
            let message = format!("{file} holds {} journeys, and `include` needs exactly one", outlines.len());
            return Err(named_at.error(message).help("move the shared steps into a file of their own"));
        };
        self.included_bytes += outline.bytes;
        if self.included_bytes > MAX_INCLUDED_BYTES {
            return Err(named_at.error(format!("includes add up to more than {} MB", MAX_INCLUDED_BYTES >> 20)));
        }
        self.steps_of(&file, outline)
    }

    fn upload(&mut self, from: &str, arguments: &Arguments) -> Parsed<Action> {
        let lacks_file = || arguments.lacks("a `file`", "upload: { label: Attachment, file: note.txt }");
        let (_, files) = arguments.fields.one_of(&["file", "files"])?.ok_or_else(lacks_file)?;
        let target = arguments.target()?;
        Ok(Action::Upload { target, files: values::one_or_more(files, |file| self.uploaded_file(from, file))? })
    }

    fn uploaded_file(&mut self, from: &str, named_at: &Node) -> Parsed<Upload> {
        let file = self.resolve(from, named_at)?;
        let name = file.rsplit('/').next().unwrap_or_default().to_owned();
        if let Some(bytes) = self.uploads.get(&file) {
            return Ok(Upload { name, bytes: Arc::clone(bytes) });
        }
        let bytes: Arc<[u8]> = self.read_file(&file, Some(named_at))?.into();
        if bytes.len() > MAX_UPLOAD_BYTES {
            return Err(named_at.error(format!("{file} is larger than {} MB", MAX_UPLOAD_BYTES >> 20)));
        }
        self.uploads.insert(file, Arc::clone(&bytes));
        Ok(Upload { name, bytes })
    }

    fn resolve(&mut self, from: &str, named_at: &Node) -> Parsed<String> {
        let written = named_at.word()?;
        if path::is_absolute(written) {
            return Err(named_at
                .error(format!("`{written}` is an absolute path, which could lead outside the site and its journeys"))
                .help("give a path relative to this file"));
        }
        let file = path::beside(from, written);
        self.used.insert(file.clone());
        Ok(file)
    }
}
