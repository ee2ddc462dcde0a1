//! The flags that narrow `memory`'s commands.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::de::value::{Error, StrDeserializer};
use sitemend_core::memory::{Filter, Kind};
use sitemend_core::outcome::Outcome;

const LAST_SECOND_OF_DAY: i64 = 24 * 60 * 60 - 1;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterFlags {
    /// The site's name; may be repeated
    #[arg(long, value_name = "NAME")]
    site: Vec<String>,
    /// Such as verified, not_fixed or rejected
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = by_name::<Outcome>)]
    verdict: Vec<Outcome>,
    /// The kind of symptom, such as dead_link, wrong_endpoint or no_request
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = by_name::<Kind>)]
    kind: Vec<Kind>,
    /// A file that the patch changes: its path, its name or a folder; may be repeated
    #[arg(long = "file", value_name = "PATH")]
    changed_file: Vec<String>,
    /// From this date (2031-03-04, in UTC), time (2031-03-04T10:00+01:00) or age (7d, 12h)
    #[arg(long, value_name = "WHEN", value_parser = |typed: &str| moment(typed, 0))]
    since: Option<i64>,
    /// Up to and including this date, time or age
    #[arg(long, value_name = "WHEN", value_parser = |typed: &str| moment(typed, LAST_SECOND_OF_DAY))]
    until: Option<i64>,
}

impl From<FilterFlags> for Filter {
    fn from(FilterFlags { site, verdict, kind, changed_file, since, until }: FilterFlags) -> Self {
        Self { sites: site, verdicts: verdict, kinds: kind, files: changed_file, since, until }
    }
}

fn by_name<T: serde::de::DeserializeOwned>(typed: &str) -> Result<T, String> {
    let name = typed.trim().to_lowercase().replace(['-', ' '], "_");
    T::deserialize(StrDeserializer::<Error>::new(&name)).map_err(|error| error.to_string().replace("variant", "name"))
}

/// In seconds since 1970. A bare date means `into_day` seconds after its start.
fn moment(typed: &str, into_day: i64) -> Result<i64, String> {
    let typed = typed.trim();
    let civil = || {
        let time = typed.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp().as_second();
        let is_date = typed.parse::<Date>().is_ok() && !typed.contains(['T', 't', ' ']);
        Some(time + if is_date { into_day } else { 0 })
    };
    let age = || {
        let span = typed.to_lowercase().parse::<Span>().ok()?.abs();
        Some(Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok()?.timestamp().as_second())
    };
    let exact = typed.parse().ok().map(Timestamp::as_second);
    exact
        .or_else(civil)
        .or_else(age)
        .ok_or_else(|| "write a date (2031-03-04), a time (2031-03-04T10:00Z) or an age (7d)".to_owned())
}
