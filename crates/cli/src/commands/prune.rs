//! `sitemend prune`.

use sitemend_engine::{Need, Pruned};
use sitemend_report::terminal::safe;

use crate::context::Context;
use crate::reply::{Failure, Reply};

const UNITS: [&str; 5] = ["B", "KB", "MB", "GB", "TB"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("limit").required(true).multiple(true))]
pub struct Prune {
    /// Remove runs and checkpoints older than this, such as 30d, 12h or 2w
    #[arg(long, group = "limit", value_name = "AGE", value_parser = ago)]
    older_than: Option<jiff::Timestamp>,
    /// Remove the oldest until the rest take no more than this, such as 500MB or 2GB
    #[arg(long, group = "limit", value_name = "SIZE", value_parser = bytes)]
    max_size: Option<u64>,
    /// Tell what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let limits =
            sitemend_engine::Prune { before: self.older_than, max_bytes: self.max_size, is_dry_run: self.dry_run };
        let pruned = context.home()?.prune(&limits)?;
        let text = describe(&pruned);
        Ok(Reply::new(pruned, text))
    }
}

fn describe(pruned: &Pruned) -> String {
    let (verb, count) = (if pruned.dry_run { "Would remove" } else { "Removed" }, pruned.removed.len());
    let (freed, left) = (size(pruned.freed_bytes), size(pruned.remaining_bytes));
    let mut text = format!("{verb} {count} of the runs and checkpoints, freeing {freed} and leaving {left}.\n");
    for kept in &pruned.kept {
        let why = match kept.reason {
            Need::Running => "it is still running",
            Need::Undo => "`undo` needs it",
            Need::Rejection => "it records that its patch was rejected",
            Need::LastPassing => "it is its site's last passing checkpoint",
        };
        text += &format!("  kept {}: {why}\n", safe(&kept.id));
    }
    if pruned.deferred_bytes > 0 {
        text += &format!(
            "A run is under way, so {} of stored files wait for the next prune.\n",
            size(pruned.deferred_bytes)
        );
    }
    text
}

fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog(1000) as usize).min(UNITS.len() - 1) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}", bytes as f64 / 1000_f64.powi(power as i32), UNITS[power]),
    }
}

fn ago(typed: &str) -> Result<jiff::Timestamp, String> {
    let span = typed.trim().to_lowercase().parse::<jiff::Span>().ok().filter(|span| !span.is_negative());
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    let then = span.and_then(|span| now.checked_sub(span).ok()).map(|then| then.timestamp());
    then.ok_or_else(|| "write an age with its unit, such as 30d, 12h, 2w or 6mo".to_owned())
}

fn bytes(typed: &str) -> Result<u64, String> {
    let typed = typed.trim().to_uppercase();
    let (number, unit) = typed.split_at(typed.find(|c: char| c.is_alphabetic()).unwrap_or(typed.len()));
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let (base, letter) =
        unit.strip_suffix("IB").map_or((1000_f64, unit.trim_end_matches('B')), |letter| (1024.0, letter));
    // A bare 500 is more likely a slip than a wish to keep 500 bytes.
    let has_unit = !unit.is_empty() || number == Some(0.0);
    let power = UNITS.iter().position(|own| own.trim_end_matches('B') == letter).filter(|_| has_unit);
    let bytes = number.zip(power).map(|(number, power)| (number * base.powi(power as i32)) as u64);
    bytes.ok_or_else(|| "write a size with its unit, such as 500MB or 2GB".to_owned())
}
