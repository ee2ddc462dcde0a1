//! The JSON patch.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Patch {
    pub root_cause: String,
    pub explanation: String,
    pub confidence: Option<f64>,
    /// Applied in order. None means "I cannot fix this".
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub file: String,
    /// Empty creates the file.
    pub find: String,
    pub replace: String,
    pub occurrence: Occurrence,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Occurrence {
    /// `find` must match exactly once.
    #[default]
    Only,
    /// From 1.
    Nth(usize),
    All,
}
