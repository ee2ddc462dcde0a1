//! What a page's markup offers: its text, links, forms and policy.

use std::collections::BTreeMap;

use scraper::{ElementRef, Html, Node};

use crate::words::bare;

#[derive(Clone, Default)]
pub struct Outline {
    /// With the title.
    pub text: String,
    pub title: Option<String>,
    pub links: Vec<Link>,
    /// The scripts, styles and images that it loads.
    pub assets: Vec<String>,
    /// The bare names of its buttons.
    pub buttons: Vec<String>,
    /// Tooltips, and the texts that stand in for images.
    pub hints: Vec<String>,
    pub forms: Vec<Form>,
    /// A Content-Security-Policy given in a `meta` element.
    pub policy: Option<String>,
    /// What its `base` element makes relative addresses start from.
    pub base: Option<String>,
}

#[derive(Clone)]
pub struct Link {
    pub name: String,
    pub href: String,
}

/// Fields outside any form are gathered in one with no attributes.
#[derive(Clone, Default, PartialEq)]
pub struct Form {
    pub attributes: BTreeMap<String, String>,
    pub fields: Vec<Field>,
    /// The bare name of each button that submits it, and the address to which it does.
    pub submitters: Vec<(String, String)>,
    /// The name and value that the first of them sends.
    pub button: Option<(String, String)>,
    /// The names and values that any of them sends.
    pub button_values: Vec<(String, String)>,
    /// The addresses of those that skip the browser's validation.
    unchecked: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Field {
    /// An input's type, or the tag.
    pub kind: String,
    pub attributes: BTreeMap<String, String>,
    /// What it holds before anyone types.
    pub value: String,
    pub options: Vec<String>,
    /// Of the same options.
    pub labels: Vec<String>,
    /// The positions of those that are selected at first.
    pub chosen: Vec<usize>,
    pub is_hidden: bool,
}

impl Outline {
    pub fn of(html: &str) -> Self {
        let document = Html::parse_document(html);
        let elements: Vec<ElementRef> = document.root_element().descendent_elements().collect();
        let forms: Vec<&ElementRef> = elements.iter().filter(|element| element.value().name() == "form").collect();
        let of_form = |form: &&ElementRef| Form { attributes: attributes(form), ..Form::default() };
        let mut outline = Self {
            text: text(document.root_element()),
            forms: forms.iter().map(of_form).chain([Form::default()]).collect(),
            ..Self::default()
        };
        for element in &elements {
            let owns = |form: &&ElementRef| match element.attr("form") {
                Some(id) => form.attr("id") == Some(id),
                None => element.ancestors().any(|ancestor| ancestor.id() == form.id()),
            };
            let is_control = matches!(element.value().name(), "input" | "select" | "textarea" | "button");
            let form = if is_control { forms.iter().position(owns) } else { None };
            outline.add(*element, form.unwrap_or(forms.len()));
        }
        outline
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.forms.iter().flat_map(|form| &form.fields)
    }

    pub fn asks_for_password(&self) -> bool {
        self.fields().any(|field| field.kind == "password")
    }

    fn add(&mut self, element: ElementRef, form: usize) {
        let (tag, form) = (element.value().name(), &mut self.forms[form]);
        let kind = element.attr("type").unwrap_or(if tag == "button" { "submit" } else { "text" }).to_lowercase();
        let name = || element.attr("aria-label").map_or_else(|| text(element), str::to_owned).trim().replace('\n', " ");
        self.hints.extend(["title", "alt"].into_iter().filter_map(|key| element.attr(key)).map(str::to_owned));
        match (tag, kind.as_str()) {
            ("a", _) => {
                self.links.extend(element.attr("href").map(|href| Link { name: name(), href: href.trim().to_owned() }))
            }
            ("title", _) => self.title = self.title.take().or(Some(text(element))),
            ("base", _) => self.base = self.base.take().or(element.attr("href").map(str::to_owned)),
            ("script" | "img", _) => self.assets.extend(element.attr("src").map(str::to_owned)),
            ("link", _) if element.attr("rel") == Some("stylesheet") => {
                self.assets.extend(element.attr("href").map(str::to_owned))
            }
            ("meta", _)
                if element
                    .attr("http-equiv")
                    .is_some_and(|name| name.eq_ignore_ascii_case("content-security-policy")) =>
            {
                self.policy = element.attr("content").map(str::to_owned);
            }
            ("button", _) | ("input", "submit" | "button" | "image" | "reset") => {
                let name = if tag == "input" { bare(element.attr("value").unwrap_or_default()) } else { bare(&name()) };
                if matches!(kind.as_str(), "submit" | "image") && element.attr("disabled").is_none() {
                    let address = element.attr("formaction").unwrap_or(form.attribute("action")).to_owned();
                    form.unchecked.extend(element.attr("formnovalidate").map(|_| address.clone()));
                    let sent = element.attr("name").zip(element.attr("value"));
                    let sent = sent.map(|(name, value)| (name.to_owned(), value.to_owned()));
                    form.button = form.button.take().or(sent.clone().filter(|_| form.submitters.is_empty()));
                    form.button_values.extend(sent);
                    form.submitters.push((name.clone(), address));
                }
                self.buttons.push(name);
            }
            ("input", _) => form.fields.push(Field::of(element, kind)),
            ("select" | "textarea", _) => form.fields.push(Field::of(element, tag.to_owned())),
            _ => {}
        }
    }
}

impl Field {
    fn of(element: ElementRef, kind: String) -> Self {
        let options = || element.descendent_elements().filter(|option| option.value().name() == "option");
        let hides = |element: ElementRef| {
            element.attr("hidden").is_some()
                || element.attr("style").is_some_and(|style| bare(style).contains("displaynone"))
        };
        Self {
            attributes: attributes(&element),
            value: if kind == "textarea" {
                element.text().collect::<String>().trim().to_owned()
            } else {
                element.attr("value").unwrap_or_default().to_owned()
            },
            labels: options().map(text).collect(),
            chosen: options()
                .enumerate()
                .filter(|(_, own)| own.attr("selected").is_some())
                .map(|(nth, _)| nth)
                .collect(),
            options: options()
                .map(|option| option.attr("value").map_or_else(|| text(option).trim().to_owned(), str::to_owned))
                .collect(),
            is_hidden: kind == "hidden"
                || hides(element)
                || element.ancestors().filter_map(ElementRef::wrap).any(hides),
            kind,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    pub fn title(&self) -> &str {
        self.attribute("name").or(self.attribute("id")).unwrap_or(&self.kind)
    }
}

impl Form {
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    pub fn can_submit(&self) -> bool {
        !self.submitters.is_empty()
    }

    /// One button of several may rightly skip it, for an address of its own.
    pub fn skips_validation(&self) -> bool {
        let is_the_usual_way =
            |address: &String| address == self.attribute("action") || self.unchecked.len() == self.submitters.len();
        self.attributes.contains_key("novalidate") || self.unchecked.iter().any(is_the_usual_way)
    }

    pub fn is_posted(&self) -> bool {
        self.attribute("method").eq_ignore_ascii_case("post")
    }
}

fn attributes(element: &ElementRef) -> BTreeMap<String, String> {
    element.value().attrs().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// One line for each run of text, without scripts and styles.
fn text(root: ElementRef) -> String {
    let runs = root.descendants().filter_map(|node| {
        let is_code =
            node.parent()?.value().as_element().is_some_and(|parent| matches!(parent.name(), "script" | "style"));
        if let (Node::Text(run), false) = (node.value(), is_code) { Some(run.trim()) } else { None }
    });
    runs.filter(|run| !run.is_empty()).collect::<Vec<_>>().join("\n")
}
