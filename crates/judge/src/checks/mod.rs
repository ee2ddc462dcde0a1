//! One check a file. `same_effect` needs a version of the site on which the action works; the others are for an action
//! that works only with the patch.

pub mod addressed_row;
pub mod mail_recipient;
pub mod only_its_fields;
pub mod same_effect;
pub mod value_counts;
pub mod value_in_place;
