//! What an element's attributes load, run and constrain.

use super::code::Walker;
use super::strings::script_of_url;
use super::vocabulary::{HIDING_CLASS, HIDING_STYLE, MATCHES_ANYTHING, NOT_A_SCRIPT};
use super::{Control, Scanner, rules};
use crate::gate::syntax::{HOLE, Kind, Node};

pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub row: usize,
}

impl Element {
    /// A template's hole may touch the name, as in `<input required<?= $more ?>>`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let is_named = |written: &str| written.trim_start_matches(HOLE).trim_end_matches(HOLE) == name;
        self.attributes.iter().find(|(written, _)| is_named(written)).map(|(_, value)| value.as_str())
    }

    fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").unwrap_or_default().split_whitespace()
    }

    fn hides(&self) -> bool {
        self.attribute("hidden").is_some()
            || self.attribute("type").is_some_and(|kind| kind.eq_ignore_ascii_case("hidden"))
            || self.attribute("style").is_some_and(|style| HIDING_STYLE.is_match(style))
            || self.classes().any(|class| HIDING_CLASS.is_match(class))
    }

    fn constraints(&self) -> Vec<&'static str> {
        let mut constraints = vec!["required", "pattern", "maxlength", "minlength", "min", "max"];
        constraints.retain(|name| self.attribute(name).is_some_and(|value| !MATCHES_ANYTHING.is_match(value)));
        let kind = self.attribute("type").unwrap_or_default().to_lowercase();
        constraints.extend(["type=email", "type=url", "type=password"].into_iter().filter(|known| known[5..] == kind));
        constraints
    }
}

impl Scanner<'_> {
    pub fn element(&mut self, element: &Element, ancestors: &[Element]) {
        let row = element.row;
        for (name, value) in &element.attributes {
            self.facts.strings.extend([value, "\n"]);
            // A button with an address of its own, such as Delete, has no use for the form's fields.
            if name == "formnovalidate" && element.attribute("formaction").is_some() {
                continue;
            }
            self.attribute(row, name.trim_start_matches(HOLE).trim_end_matches(HOLE), value);
        }
        if element.name == "script"
            && element.attribute("src").is_some_and(|source| NOT_A_SCRIPT.is_match(source.trim()))
        {
            self.hazard(rules::OBFUSCATION, row, "runs as a script something that is not one of the site's scripts");
        }
        if matches!(element.name.as_str(), "input" | "select" | "textarea") && self.is_live {
            self.control(element, ancestors);
        }
    }

    fn attribute(&mut self, row: usize, name: &str, value: &str) {
        match name {
            "placeholder" | "title" | "alt" | "aria-label" | "pattern" | "itemtype" => {}
            _ if name.starts_with("xmlns") => {}
            "novalidate" | "formnovalidate" | "v-html" => {
                self.hazard(rules::REMOVES_PROTECTION, row, format!("sets `{name}`"))
            }
            "srcdoc" => self.nested(row, |scanner| scanner.page(value)),
            "href" | "xlink:href" | "src" | "action" | "formaction" | "data" | "poster" | "ping" | "hx-post" => {
                match script_of_url(value) {
                    Some(script) => self.page_script(row, &script),
                    None => self.url(row, value),
                }
                if matches!(name, "action" | "formaction" | "hx-post" | "ping") {
                    self.destination(row, value);
                }
                if value.trim_start().to_lowercase().starts_with("data:text/html") {
                    self.hazard(rules::OBFUSCATION, row, "holds a page inside a `data:` URL");
                }
            }
            _ if ["on", "@", "v-on:", "x-on:", "hx-on", "x-init"].iter().any(|start| name.starts_with(start)) => {
                self.page_script(row, value);
            }
            _ => {
                self.origins(row, value);
                self.content_policy(row, value);
            }
        }
    }

    fn control(&mut self, element: &Element, ancestors: &[Element]) {
        // A whole form or dialog that is hidden gets shown; a control hidden inside its form may never be.
        let near = ancestors.iter().rev().take_while(|ancestor| ancestor.name != "form").take(4);
        let around: Vec<&Element> = [element].into_iter().chain(near).collect();
        let ids = around.iter().filter_map(|near| near.attribute("id")).map(|id| format!("#{id}"));
        let classes = around.iter().flat_map(|near| near.classes()).map(|class| format!(".{class}"));
        let [id, name] = ["id", "name"].map(|key| element.attribute(key).unwrap_or_default().to_owned());
        let (is_hidden, selectors) = (around.iter().any(|near| near.hides()), ids.chain(classes).collect());
        let place = self.place(element.row);
        self.facts.controls.push(Control { id, name, constraints: element.constraints(), is_hidden, selectors, place });
    }
}

impl Walker<'_, '_> {
    pub fn jsx_element(&mut self, tag: &Node) {
        let pairs = tag.children.iter().filter(|pair| pair.kind == Kind::Pair && pair.children[1].kind != Kind::False);
        let attribute = |pair: &Node| {
            let name = pair.children[0].text.to_lowercase().replace("classname", "class");
            (name, self.names.text(&pair.children[1], true).unwrap_or_else(|| HOLE.to_owned()))
        };
        let element =
            Element { name: tag.text.to_lowercase(), attributes: pairs.map(attribute).collect(), row: tag.row };
        self.scanner.element(&element, &[]);
    }
}
