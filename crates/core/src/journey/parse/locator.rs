//! Locators.

use super::{advice, values};
use crate::document::{Fields, Node, Parsed, Value, find_word};
use crate::input::closest;
use crate::journey::{By, Locator, Text};

pub const KEYS: &[&str] =
    &["label", "role", "name", "text", "placeholder", "testid", "css", "xpath", "nth", "within", "frame"];
const KINDS: &[&str] = &["label", "role", "placeholder", "testid", "css", "xpath"];

/// The concrete roles of WAI-ARIA 1.2, and `image`, the newer name of `img`.
#[rustfmt::skip]
pub const ROLES: &[&str] = &[
    "alert", "alertdialog", "application", "article", "banner", "blockquote", "button", "caption", "cell", "checkbox",
    "code", "columnheader", "combobox", "complementary", "contentinfo", "definition", "deletion", "dialog",
    "directory", "document", "emphasis", "feed", "figure", "form", "generic", "grid", "gridcell", "group", "heading",
    "image", "img", "insertion", "link", "list", "listbox", "listitem", "log", "main", "marquee", "math", "menu",
    "menubar", "menuitem", "menuitemcheckbox", "menuitemradio", "meter", "navigation", "none", "note", "option",
    "paragraph", "presentation", "progressbar", "radio", "radiogroup", "region", "row", "rowgroup", "rowheader",
    "scrollbar", "search", "searchbox", "separator", "slider", "spinbutton", "status", "strong", "subscript",
    "superscript", "switch", "tab", "table", "tablist", "tabpanel", "term", "textbox", "time", "timer", "toolbar",
    "tooltip", "tree", "treegrid", "treeitem",
];

/// HTML's names for things, which people type where a role is wanted.
const ROLE_OF_TAG: &[(&str, &str)] = &[
    ("a", "link"),
    ("input", "textbox"),
    ("textarea", "textbox"),
    ("select", "combobox"),
    ("dropdown", "combobox"),
    ("nav", "navigation"),
    ("header", "banner"),
    ("footer", "contentinfo"),
    ("h1", "heading"),
    ("h2", "heading"),
    ("li", "listitem"),
    ("tr", "row"),
    ("td", "cell"),
    ("submit", "button"),
    ("modal", "dialog"),
];

/// The locator among a step's keys, if there is one. `bare` is the string in `click: Send`.
pub fn read(bare: Option<&Node>, fields: &Fields) -> Parsed<Option<Locator>> {
    let text = fields.read("text", values::phrase)?.filter(|_| !is_named_by_text(fields)).map(By::Text);
    let nth = fields.read("nth", values::count)?;
    let (within, frame) = (fields.read("within", nested)?, fields.read("frame", nested)?);
    Ok(match (element(bare, fields)?, text) {
        // `{ css: li, text: Milk }` is the text inside such an element.
        (Some(outer), Some(by)) => {
            let outer = Locator { within, ..outer.into() };
            Some(Locator { nth, within: Some(Box::new(outer)), frame, ..by.into() })
        }
        (Some(by), None) | (None, Some(by)) => Some(Locator { nth, within, frame, ..by.into() }),
        (None, None) => None,
    })
}

/// A page has many buttons, so `{ role: button, text: Send }` picks one by its name.
pub fn is_named_by_text(fields: &Fields) -> bool {
    const NAMED_BY_CONTENT: &[&str] = &["button", "link", "heading", "tab", "menuitem", "option", "checkbox", "radio"];
    let role = fields.get("role").and_then(|role| find_word(role.written(), NAMED_BY_CONTENT));
    role.is_some() && fields.get("text").is_some() && fields.get("name").is_none()
}

/// Refuses `nth`, `within` and `frame` where there is no element for them to narrow down.
pub fn forbid_modifiers(fields: &Fields) -> Parsed<()> {
    fields.any_key(KEYS).map_or(Ok(()), |key| Err(missing(key, &format!("`{}`", key.written()))))
}

pub fn missing(at: &Node, owner: &str) -> crate::input::InputError {
    at.error(format!("{owner} does not say which element"))
        .help("add `label`, `role` with `name`, `text`, `placeholder`, `testid`, `css` or `xpath`")
}

pub fn nested(node: &Node) -> Parsed<Box<Locator>> {
    let locator = match &node.value {
        Value::Map(entries) => read(None, &advice::fields(&**entries, "a locator", KEYS)?)?,
        _ => Some(By::Name(values::phrase(node)?).into()),
    };
    locator.map(Box::new).ok_or_else(|| missing(node, "this locator"))
}

fn element(bare: Option<&Node>, fields: &Fields) -> Parsed<Option<By>> {
    if let Some(bare) = bare {
        if let Some(key) = fields.any_key(KINDS).or(fields.key("name")) {
            let message = format!("`{}` is a second locator: the step already names its element", key.written());
            return Err(key.error(message).help("keep one, or put the outer one under `within`"));
        }
        return Ok(Some(By::Name(values::phrase(bare)?)));
    }
    let name = fields.read(if is_named_by_text(fields) { "text" } else { "name" }, values::phrase)?;
    let kind = fields.one_of(KINDS).map_err(|error| error.help("keep one, or put the outer one under `within`"))?;
    let Some((kind, node)) = kind else { return Ok(name.map(By::Name)) };
    if let Some(key) = fields.key("name").filter(|_| kind != "role") {
        return Err(key.error(format!("`name` goes with `role`, not with `{kind}`")).help("keep one of them"));
    }
    Ok(Some(match kind {
        "role" => By::Role { role: role(node)?.to_owned(), name },
        "label" => By::Label(values::phrase(node)?),
        "placeholder" => By::Placeholder(values::phrase(node)?),
        "testid" => By::TestId(values::phrase(node)?),
        "css" => By::Css(css(node)?),
        _ => By::XPath(values::phrase(node)?),
    }))
}

fn css(node: &Node) -> Parsed<Text> {
    // `css: form #email` would quietly select the whole form.
    if node.comment_start().is_some_and(char::is_alphanumeric) {
        return Err(values::cut_by_comment(node));
    }
    values::phrase(node)
}

fn role(node: &Node) -> Parsed<&'static str> {
    let typed = node.word()?;
    find_word(typed, ROLES).ok_or_else(|| {
        let typed = crate::input::shorten(typed, 60);
        let of_tag = ROLE_OF_TAG.iter().find(|(tag, _)| tag.eq_ignore_ascii_case(&typed)).map(|(_, role)| *role);
        let help = match of_tag.or_else(|| closest(&typed, ROLES.iter().copied())) {
            Some(role) => format!("did you mean `{role}`?"),
            None => "use an ARIA role, such as button, link, textbox, checkbox, heading or row".to_owned(),
        };
        node.error(format!("unknown role `{typed}`")).help(help)
    })
}
