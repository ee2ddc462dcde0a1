//! Where in the source a journey's elements, handlers and scripts are written.

use std::collections::BTreeMap;
use std::ops::Range;

use sitemend_core::evidence::Element;
use sitemend_core::manifest::file_name;

use super::case::{Act, Case};
use super::places::Place;
use sitemend_source::origin::{self, Origin, Seen};
use sitemend_source::{File, Language, errors, handlers, markup, pattern};

impl<'s> Case<'s> {
    pub fn origins(&self, act: Act<'s>) -> Vec<Origin<'s>> {
        let Element { tag, attributes, name, page: path, .. } = act.element;
        origin::of(self.site, &Seen { tag, attributes, name, path, page: self.page_before(act.step) })
    }

    /// Where the form that owns the element is written.
    pub fn form_origins(&self, act: Act<'s>) -> Vec<Origin<'s>> {
        let Some(attributes) = &act.element.form else { return Vec::new() };
        let mut forms = origin::of(
            self.site,
            &Seen { tag: "form", attributes, name: "", path: &act.element.page, page: self.page_before(act.step) },
        );
        // Forms on one page can look alike; the one around the element is meant.
        let holds = |form: &Origin, own: &Origin| {
            form.file.index == own.file.index
                && markup::enclosing(own.file.tags(), own.index, "form") == Some(form.index)
        };
        let own = self.origins(act);
        if let Some(own) = own.iter().find(|own| forms.iter().any(|form| holds(form, own))) {
            forms.retain(|form| holds(form, own));
            forms.iter_mut().for_each(|form| form.fit = own.fit);
        } else if let Some(own) = own.first().filter(|_| act.attribute("form").is_none()) {
            // A form whose attributes are all filled in by its template matches nothing by itself.
            let around = markup::enclosing(own.file.tags(), own.index, "form");
            forms.extend(around.map(|index| Origin { index, fit: 0.95 * own.fit, ..*own }));
        }
        forms
    }

    /// Where a tag of the page before `step` is written.
    pub fn origins_of_tag(&self, tag: &markup::Tag, step: usize) -> Vec<Origin<'s>> {
        let attributes: BTreeMap<_, _> =
            tag.attributes.iter().map(|a| (a.name.clone(), a.value.replace("&amp;", "&"))).collect();
        origin::of(
            self.site,
            &Seen { tag: &tag.name, attributes: &attributes, name: "", path: "", page: self.page_before(step) },
        )
    }

    /// The code that answers `path`, for the routes or files that take `method`.
    pub fn handlers(&self, path: &str, method: &str) -> Vec<(&'s File<'s>, Range<usize>)> {
        let places = self.places.at(path).into_iter().filter(|place| place.accepts(method));
        let code = |place: &Place<'s>| match place.route {
            Some(route) => Some((&self.site.files[route.handler.0], route.handler.1.clone())),
            None => place.file.filter(|file| file.language == Language::Php).map(|file| (file, 0..file.text.len())),
        };
        places.filter_map(code).collect()
    }

    /// The code that answered from `step` on, with the site's own functions that it calls.
    pub fn answering(&self, step: usize) -> Vec<(&'s File<'s>, Range<usize>)> {
        let own = self.requests_from(step).take(4).flat_map(|sent| self.handlers(sent.path_only(), &sent.method));
        let mut code: Vec<_> = own.flat_map(|(file, range)| handlers::reach(self.site, file.index, range)).collect();
        let mut seen = std::collections::HashSet::new();
        code.retain(|(file, range)| seen.insert((file.index, range.start)));
        code
    }

    /// The lines of the site's own files that the stack traces in `text` name.
    pub fn lines_in(&self, text: &str) -> Vec<(&'s File<'s>, Range<usize>)> {
        let own = |(path, line): (&str, usize)| {
            let files = self.site.files.iter().filter(|file| errors::is_same_file(file.path, path));
            let file = files.max_by_key(|file| file.path.len()).filter(|_| !path.contains("-packages/"))?;
            Some((file, file.line(line)?))
        };
        errors::frames(text).take(400).filter_map(own).collect()
    }

    /// The files that hold a link's words.
    pub fn mentioning(&self, label: &str) -> Vec<&'s File<'s>> {
        self.site.files.iter().filter(|file| !label.is_empty() && file.text.contains(label)).collect()
    }

    /// The scripts on either side of `step`, and the code and templates that answered in it or made the page before it.
    pub fn involved(&self, step: usize) -> Vec<&'s File<'s>> {
        let earlier = self.requests().rfind(|sent| sent.step < step && sent.exchange.destination == "document");
        let asked = self.steps[step].exchanges.iter().chain(earlier.map(|sent| sent.exchange));
        let handlers =
            asked.filter(|sent| !sent.is_asset()).flat_map(|sent| self.handlers(sent.path_only(), &sent.method));
        let answering =
            handlers.flat_map(|(file, range)| self.site.named_in(&file.text[range]).into_iter().chain([file]));
        answering.chain(self.scripts(step.saturating_sub(1))).chain(self.scripts(step)).collect()
    }

    /// The files whose script can run on the page after `step`: those that it loads, and those with a script in them.
    pub fn scripts(&self, step: usize) -> Vec<&'s File<'s>> {
        let page = self.page_after(step);
        let fetched: Vec<&str> = self.requests().map(|sent| file_name(sent.exchange.path_only())).collect();
        let is_on_page = |file: &File| {
            let inline = (0..file.tags().len()).filter(|at| file.tags()[*at].name == "script");
            let lines = inline
                .filter_map(|at| file.text[file.tags()[at].span.end..].split("</script").next())
                .flat_map(str::lines);
            lines.map(str::trim).filter(|line| line.len() > 12).take(8).any(|line| page.contains(line))
        };
        // A script that is no file of the site was built from those that are.
        let has_bundle = self.requests().any(|sent| {
            let name = file_name(sent.exchange.path_only());
            sent.exchange.destination == "script" && !self.brief.manifest.0.keys().any(|path| file_name(path) == name)
        });
        let is_server =
            |file: &File| pattern!(r#"require\(["'](node:|express|http)|from ["'](node:|express)"#).is_match(file.text);
        let is_asked_for =
            |file: &File| self.requests().any(|sent| Some(sent.exchange.path_only()) == self.places.address_of(file));
        // Folders side by side may each have their own `app.js`.
        let is_only_a_namesake = |file: &File| {
            let mut namesakes = self.site.programs().filter(|other| file_name(other.path) == file_name(file.path));
            self.places.address_of(file).is_some() && !is_asked_for(file) && namesakes.any(is_asked_for)
        };
        let is_loaded = |file: &File| {
            file.language == Language::Script
                && (fetched.contains(&file_name(file.path))
                    || page.contains(file_name(file.path))
                    || (has_bundle && !is_server(file)))
                && !is_only_a_namesake(file)
        };
        self.site.code().filter(|file| is_loaded(file) || (file.text.contains("<script") && is_on_page(file))).collect()
    }
}
