//! What a file is written in, by its name.

use crate::manifest::file_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Pages, and the templates that make them.
    Markup,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Php,
    Ruby,
    Go,
    /// A server's language of which sitemend reads no routes.
    OtherProgram,
    Style,
    Data,
    Prose,
    Other,
}

impl Language {
    pub fn of(path: &str) -> Self {
        let name = file_name(path).to_lowercase();
        match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "html" | "htm" | "xhtml" | "shtml" | "jinja" | "jinja2" | "j2" | "njk" | "twig" | "ejs" | "erb" | "hbs"
            | "handlebars" | "mustache" | "liquid" | "tpl" | "tmpl" | "gohtml" | "mako" | "pt" | "pug" | "vue"
            | "svelte" | "astro" => Self::Markup,
            "py" | "pyw" | "wsgi" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::Script,
            "php" | "phtml" | "inc" => Self::Php,
            "rb" | "ru" => Self::Ruby,
            "go" => Self::Go,
            "rs" | "java" | "kt" | "cs" | "ex" | "exs" | "pl" => Self::OtherProgram,
            "css" | "scss" | "less" => Self::Style,
            "json" | "yaml" | "yml" | "toml" | "ini" | "xml" => Self::Data,
            "md" | "markdown" | "rst" | "txt" | "csv" | "sql" | "" => Self::Prose,
            _ => Self::Other,
        }
    }

    pub fn is_program(self) -> bool {
        matches!(self, Self::Python | Self::Script | Self::Php | Self::Ruby | Self::Go)
    }

    /// A script may run on either side.
    pub fn runs_only_on_servers(self) -> bool {
        matches!(self, Self::Python | Self::Php | Self::Ruby | Self::Go | Self::OtherProgram)
    }

    pub fn holds_pages(self) -> bool {
        matches!(self, Self::Markup | Self::Php)
    }
}
