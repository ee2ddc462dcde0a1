//! Journey text with `${unique}` and `${secret.NAME}` in it.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    Literal(String),
    Unique,
    Secret(String),
}

impl Text {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Part::Literal(text.into())])
    }

    /// The error is a sentence for the user.
    pub fn parse(written: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut literal = String::new();
        let mut rest = written;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                literal.extend([before, "${"]);
                rest = after;
                continue;
            }
            let Some((name, after)) = after.split_once('}') else {
                return Err("`${` is never closed; write `$${` for a literal `${`".to_owned());
            };
            literal.push_str(before);
            parts.push(Part::Literal(std::mem::take(&mut literal)));
            parts.push(Part::named(name.trim())?);
            rest = after;
        }
        parts.push(Part::Literal(literal + rest));
        Ok(Self(parts))
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn has_unique(&self) -> bool {
        self.0.contains(&Part::Unique)
    }
}

impl Part {
    fn named(name: &str) -> Result<Self, String> {
        let is_variable = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match name.strip_prefix("secret.") {
            Some(secret) if is_variable(secret) => Ok(Self::Secret(secret.to_owned())),
            None if name == "unique" => Ok(Self::Unique),
            _ => Err(format!(
                "unknown value `${{{name}}}`; use `${{unique}}` or `${{secret.NAME}}`, or `$${{` for a literal `${{`"
            )),
        }
    }
}

/// As the user wrote it, so it never shows a secret.
impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Literal(text) => f.write_str(&text.replace("${", "$${")),
            Part::Unique => f.write_str("${unique}"),
            Part::Secret(name) => write!(f, "${{secret.{name}}}"),
        })
    }
}

/// What the placeholders stand for during one run of one journey.
#[derive(Clone, Default)]
pub struct Values {
    pub unique: String,
    /// Holds every secret that the suite names: a missing one is refused before anything runs.
    pub secrets: BTreeMap<String, String>,
}

impl Values {
    pub fn resolve(&self, text: &Text) -> String {
        let parts = text.0.iter().map(|part| match part {
            Part::Literal(text) => text.as_str(),
            Part::Unique => self.unique.as_str(),
            Part::Secret(name) => self.secrets.get(name).map_or("", String::as_str),
        });
        parts.collect()
    }

    pub fn resolve_json(&self, json: &serde_json::Value) -> serde_json::Value {
        use serde_json::Value;
        match json {
            Value::String(written) => Text::parse(written).map_or(json.clone(), |text| self.resolve(&text).into()),
            Value::Array(items) => items.iter().map(|item| self.resolve_json(item)).collect(),
            Value::Object(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), self.resolve_json(item))).collect()
            }
            _ => json.clone(),
        }
    }
}
