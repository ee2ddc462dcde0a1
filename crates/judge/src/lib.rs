//! The recording of what each side of a patch did with each request, and the checks that read it. Nothing here has I/O,
//! a clock or randomness.
//!
//! [`plan`] says which requests the checks still need, the engine sends them, and [`judge`] gives the findings. Both run
//! the same code, so a finding never rests on something that was not recorded.

mod action;
mod answers;
pub mod bounds;
pub mod causes;
mod checks;
pub mod code;
mod code_tokens;
pub mod corrections;
pub mod crawl;
pub mod crawl_checks;
mod day;
mod difference;
pub mod earlier_lines;
mod edit;
mod effect;
mod exploration;
mod findings;
pub mod hunks;
mod hybrid;
mod inquiry;
pub mod journey_pair;
mod mask;
mod outcome;
mod page;
mod probe;
mod recording;
pub mod refusals;
mod relations;
pub mod restorations;
pub mod rules;
mod samples;
pub mod summary;
#[cfg(test)]
mod testing;
mod token_name;
pub mod trial_checks;
mod trials;
pub mod value;
mod variants;

pub use action::{Action, Cell, Field, Kind, Reference, Strength};
pub use checks::{Assessment, judge, needs_repeating, plan};
pub use difference::{count_kept, differences};
pub use effect::{Effect, Typed};
pub use exploration::{Exploration, Press, Reaction};
pub use findings::Challenged;
pub use inquiry::Finding;
pub use mask::Mask;
pub use outcome::{Markup, Outcome, Reply, Sighting};
pub use page::{Content, Page, Revealed, ShownRow, Way};
pub use probe::{ATTRIBUTE, Actor, Again, Change, LANDING, Looks, MARKUP, Need, Place, Probe, Side, Tampering};
pub use recording::{FORMAT, Mark, Patch, Recording};
pub use relations::{Item, Relations, find_by_key, key_of, table_stem};
pub use samples::Samples;
pub use trials::Trials;
