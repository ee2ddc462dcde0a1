//! What a site stores, as tables of rows, whether it keeps them in a database, in files or as mail.

use std::collections::BTreeMap;

/// The table that holds mail, with the columns `to`, `subject`, `body` and `reply_to`.
pub const MAIL: &str = "mail";
/// The column with the digest of a file whose format is unknown.
pub const BINARY_CONTENT: &str = "content";

/// The gateway answers this path with a redirect to the link in the newest mail, or in the newest to `?to=ADDRESS`.
pub const MAILED_LINK: &str = "/.sitemend/mailed-link";

/// Cells by column. A null is empty.
pub type Row = BTreeMap<String, String>;

/// By name. Each row comes with a key that it keeps while it is changed, in the order in which they were stored.
pub type Tables = BTreeMap<String, Vec<(String, Row)>>;

/// As a database's schema declares it.
#[derive(Debug, Clone, PartialEq)]
pub struct ForeignKey {
    pub table: String,
    pub column: String,
    pub target: String,
}

/// The stores that changed between two moments, as they were at each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stored {
    pub before: Tables,
    pub after: Tables,
    /// The stores that could not be read.
    pub unread: Vec<String>,
}
