//! What a scan found, and how much of the site it saw.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Marks the journeys that a scan wrote. They know less than a person's, so their fixes get a closer look.
pub const TAG: &str = "scan";

pub const JOURNEYS_FILE: &str = "scan.yaml";

/// The journeys that `scan --save` writes for what worked.
pub const WALKED_FILE: &str = "scanned.yaml";

/// The files that a scan uploads, by name.
pub const UPLOADS: [(&str, &[u8]); 5] = [
    ("sample.txt", b"Robin wrote this.\n"),
    ("sample.csv", b"name,count\nRobin,12\n"),
    ("sample.json", b"[{\"name\": \"Robin\", \"count\": 12}]\n"),
    ("sample.pdf", b"%PDF-1.1\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"),
    ("sample.png", include_bytes!("sample.png")),
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scan {
    /// One for each cause.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: Kind,
    /// The path of the first page that shows it.
    pub page: String,
    /// The address that fails, or the control or script at fault.
    pub target: String,
    pub message: String,
    /// How many pages it affects.
    pub page_count: usize,
    /// The first 20 of them.
    pub pages: Vec<String>,
    /// With `repair --scan`: the journeys that reproduce it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub journeys: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// HTML pages that were read.
    pub pages: usize,
    /// Addresses that were asked for, pages included.
    pub addresses: usize,
    pub pages_in_browser: usize,
    pub forms_submitted: usize,
    /// The journey that logged in.
    pub login: Option<String>,
    /// Each limit that cut the scan short, as a sentence.
    pub limits_reached: Vec<String>,
    /// What was seen and could not be judged, such as a form that refused made-up values.
    pub unjudged: Vec<String>,
    /// What a login hid; `null` if nothing suggests that one did.
    #[serde(default)]
    pub behind_login: Option<BehindLogin>,
    /// What was not asked for because it could change a live site: the first 500 kinds of address.
    #[serde(default)]
    pub left_alone: Vec<LeftAlone>,
    /// How many addresses that is in all.
    #[serde(default)]
    pub left_alone_count: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BehindLogin {
    /// A page that asks for a login, if the scan did not log in.
    pub login_page: Option<String>,
    /// How many addresses led to the login, or answered 401 or 403. The pages that they link to are unknown.
    pub count: usize,
    /// The first 20 of them.
    pub addresses: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftAlone {
    /// With its method unless that is GET, and with `…` for a token.
    pub address: String,
    /// How many addresses differ from it only by ids or values, itself included.
    pub count: usize,
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A link, or the redirect behind it, ends in 404 or 410.
    DeadLink,
    /// The page that a link leads to has no such `#id`.
    DeadAnchor,
    /// A link lacks `mailto:` or `https://`, or `//page` is read as a host.
    LinkScheme,
    /// A script, style sheet, image or frame is missing.
    MissingAsset,
    RedirectLoop,
    /// A page or handler answers 5xx, or not at all.
    ServerError,
    /// With `--outside`: a link to another site is dead.
    DeadOutsideLink,
    /// An uncaught exception, or a script that the page's own policy blocks.
    ScriptError,
    /// Something invisible takes a control's clicks.
    CoveredControl,
    /// A button that should show a menu or dialog does nothing.
    DeadControl,
    /// A form's button sends nothing.
    DeadSubmit,
    /// A required field that nobody can see stops its form.
    HiddenRequired,
    /// A form inside a form is sent as the outer one.
    NestedForm,
    /// Enter presses a button such as Cancel or Delete.
    WrongDefaultButton,
    /// The browser submits a form that a script was meant to handle, and the page only reloads.
    UnhandledSubmit,
    /// One submission reaches the server twice.
    DoubleSubmit,
    /// A form or script sends to an address that does not exist, or that redirects and drops the data.
    DeadEndpoint,
    /// Sender and route disagree on GET or POST.
    WrongMethod,
    PasswordInUrl,
    /// The request is refused for want of its CSRF token.
    MissingToken,
    /// A file without `enctype`, or JSON without its content type.
    WrongEncoding,
    /// A field's name is missing, doubled or not the one that the server reads.
    FieldName,
    /// A form is accepted, and then redirects to a page that does not exist.
    DeadRedirect,
    /// A form is sent with no complaint, and what was typed is in no database, file, mail or page.
    StoresNothing,
    /// The login journey fails, so nothing behind it was scanned.
    LoginFailed,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
