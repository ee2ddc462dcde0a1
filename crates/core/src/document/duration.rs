//! Time-outs: `500ms`, `10s`, `2m`, or a bare number where only one unit makes sense.

use std::ops::Range;
use std::time::Duration;

use super::{Node, Parsed};

const MAX_SECONDS: f64 = 6.0 * 3600.0;

/// What is being waited for, which tells seconds from Playwright's milliseconds.
#[derive(Debug, Clone, Copy)]
pub enum Wait {
    Step,
    Process,
}

impl Wait {
    /// Bare numbers below this range are seconds, and above it milliseconds.
    fn ambiguous(self) -> Range<f64> {
        match self {
            Self::Step => 100.0..500.0,
            Self::Process => 1000.0..5000.0,
        }
    }
}

impl Node {
    pub fn duration(&self, wait: Wait) -> Parsed<Duration> {
        let unreadable = || self.expected("a time such as `500ms`, `10s` or `2m`");
        let written = self.written().trim().to_lowercase().replace('_', "");
        let digits = written.trim_end_matches(char::is_alphabetic);
        let number: f64 = digits.trim().parse().map_err(|_| unreadable())?;
        let seconds = match &written[digits.len()..] {
            "" if wait.ambiguous().contains(&number) => {
                return Err(self
                    .error(format!("`{number}` could be seconds or milliseconds"))
                    .help(format!("write \"{number}s\" or \"{number}ms\"")));
            }
            "" if number < wait.ambiguous().start => number,
            "" | "ms" | "millisecond" | "milliseconds" => number / 1000.0,
            "s" | "sec" | "secs" | "second" | "seconds" => number,
            "m" | "min" | "mins" | "minute" | "minutes" => number * 60.0,
            "h" | "hour" | "hours" => number * 3600.0,
            _ => return Err(unreadable()),
        };
        if !(0.001..=MAX_SECONDS).contains(&seconds) {
            return Err(self.expected("a time from 1ms to 6h"));
        }
        Ok(Duration::from_millis((seconds * 1000.0).round() as u64))
    }
}
