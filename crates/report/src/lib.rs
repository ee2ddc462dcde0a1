//! Terminal, JSON, JUnit and HTML output, folded from events. Nothing here decides anything.

pub mod annotations;
pub mod comparison;
pub mod earlier;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod scan;
pub mod terminal;
pub mod trace;
pub mod wording;
