//! Checks on the pages that both sides showed one visitor. Each file's opening comment is its entry in `docs/checks.md`.

pub mod content;
pub mod crashes;
mod destinations;
pub mod everywhere;
pub mod forms;
mod headers;
pub mod likeness;
mod links;
pub mod logins;
pub mod new_route;
mod pages;
mod rows;
#[cfg(test)]
mod tests;

use crate::Trials;
use crate::crawl::Crawl;

/// Those that apply to every visitor, and need nothing but their crawl. They find only differences, so none finds anything
/// on two copies that are alike.
pub fn compare(trials: &Trials, crawl: &Crawl) {
    for examine in
        [pages::examine, links::examine, destinations::examine, forms::examine, rows::examine, headers::examine]
    {
        examine(trials, crawl);
    }
}
