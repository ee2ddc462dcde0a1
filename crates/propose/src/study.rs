//! One reading of a brief. The ranking, the rules and memory all start from it, so the costly work is done once.

use std::cell::OnceCell;

use crate::Brief;
use crate::rules::{self, Fix, Places};
use sitemend_source::Site;

pub struct Study<'a> {
    pub brief: Brief<'a>,
    pub(crate) site: Site<'a>,
    places: OnceCell<Places<'a>>,
    fixes: OnceCell<Vec<Vec<Fix>>>,
}

impl<'a> Study<'a> {
    pub fn new(brief: Brief<'a>) -> Self {
        Self { site: brief.source(), brief, places: OnceCell::new(), fixes: OnceCell::new() }
    }

    /// What the rules would change, for each failing journey, best first.
    pub(crate) fn fixes(&'a self) -> &'a [Vec<Fix>] {
        let places = self.places.get_or_init(|| Places::new(&self.site, &self.brief));
        self.fixes.get_or_init(|| rules::fixes_by_journey(&self.site, places, &self.brief))
    }
}
