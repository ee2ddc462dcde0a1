//! The tools and their arguments. The doc comments are what the agent reads.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sitemend_core::input::InputError;

pub enum Call {
    Start(Work),
    Resume(Resume),
    Search(Search),
}

/// What makes a run.
pub enum Work {
    Test(Test),
    Scan(Scan),
    Verify(Verify),
    Repair(Repair),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// A folder with sitemend.toml beneath the server's own.
    pub site: Option<String>,
    /// Only journeys whose name holds one of these.
    #[serde(default)]
    pub names: Vec<String>,
    /// Only journeys with one of these tags.
    #[serde(default)]
    pub tags: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scan {
    /// A folder with sitemend.toml beneath the server's own.
    pub site: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// A folder with sitemend.toml beneath the server's own.
    pub site: Option<String>,
    /// A patch that is not written yet: a unified diff, or {"edits": [{"file", "find", "replace"}]} where each `find`
    /// occurs once. Paths start from the site's folder.
    pub patch: Option<Patch>,
    /// In place of `patch`, for edits that are written already: `HEAD` judges the working tree against HEAD, and `A..B`
    /// judges commits. The journeys are the older side's.
    pub rev: Option<String>,
    /// The journeys that the patch has to mend; by default all. The others still guard against regressions.
    #[serde(default)]
    pub targets: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`patch` is a unified diff as a string, or an object with `edits`")]
#[schemars(inline)]
pub enum Patch {
    Text(String),
    Edits(JsonObject),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// A folder with sitemend.toml beneath the server's own.
    pub site: Option<String>,
    /// The problem in words.
    pub goal: Option<String>,
    /// Scan first, and repair what that finds too. It needs no journeys.
    #[serde(default)]
    pub scan: bool,
    /// The journeys to mend; by default all. The others still guard against regressions.
    #[serde(default)]
    pub targets: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words from a failure, a path, a journey's name or a cause.
    #[serde(alias = "text")]
    pub query: String,
    /// How many to return: 5 by default, 20 at most.
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// From an answer whose `state` is `running`.
    pub run: String,
}

impl Call {
    /// `None` if there is no such tool.
    pub fn parse(tool: &str, arguments: JsonObject) -> Option<Result<Self, InputError>> {
        fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, InputError> {
            serde_json::from_value(arguments.into()).map_err(|cause| InputError::new(format!("bad arguments: {cause}")))
        }
        Some(match tool {
            "test" => read(arguments).map(Work::Test).map(Self::Start),
            "scan" => read(arguments).map(Work::Scan).map(Self::Start),
            "verify" => read(arguments).map(Work::Verify).map(Self::Start),
            "repair" => read(arguments).map(Work::Repair).map(Self::Start),
            "memory_search" => read(arguments).map(Self::Search),
            "result" => read(arguments).map(Self::Resume),
            _ => return None,
        })
    }
}

pub fn all() -> Vec<Tool> {
    vec![
        tool::<Test>(
            "test",
            "Runs the site's acceptance journeys in a real browser on a fresh copy. Returns each failure with its step, \
             what was seen, the requests and the console's errors.",
        ),
        tool::<Scan>(
            "scan",
            "Crawls a fresh copy of the site for broken links and forms, and returns them as `findings`. It needs no \
             journeys.",
        ),
        tool::<Verify>(
            "verify",
            "Judges your patch: runs the journeys without and with it on fresh copies, then challenges it for cheating \
             and side effects. Give `patch` or `rev`. The site's files are not changed.",
        ),
        tool::<Repair>(
            "repair",
            "Reproduces the failures, tries patches from repair rules, memory and any model that is set up, and judges \
             them. Returns the verified diff, if there is one, for you to apply.",
        ),
        tool::<Search>("memory_search", "Finds this site's past patches, with their causes and verdicts."),
        tool::<Resume>("result", "Waits for a run that is still `running`. Call it again until it has finished."),
    ]
}

/// Not all are marked read-only: most run the site's code, and a client may want to ask first. The answers' schemas are
/// left to `sitemend schema`, since an agent pays for every character of this list.
fn tool<Input: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
    Tool::new(name, description, JsonObject::new())
        .with_input_schema::<Input>()
        .annotate(ToolAnnotations::new().read_only(matches!(name, "memory_search" | "result")).destructive(false))
}
