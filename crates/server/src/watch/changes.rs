//! Waits until the site's files have changed and settled, or the interval is over.

use std::time::{Duration, Instant};

use sitemend_engine::{Options, Site};

use super::{Plan, Trigger};

const SHORTEST_PAUSE: Duration = Duration::from_millis(300);
/// On a large site, looking takes no more than a tenth of one core.
const PAUSE_PER_LOOK: u32 = 9;
/// A file that never stops changing must not put the round off for ever.
const LONGEST_SETTLING: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Changes {
    /// As the last round found the site.
    seen: Option<String>,
}

impl Changes {
    pub async fn wait(&mut self, plan: &Plan, options: &Options) -> Trigger {
        let began = Instant::now();
        let (mut previous, mut changed_at) = (None, None);
        loop {
            let looked = Instant::now();
            let stamp = Some(stamp(plan, options));
            let trigger = if self.seen.is_none() {
                Some(Trigger::Start)
            } else if stamp != self.seen {
                let is_overdue = changed_at.get_or_insert(looked).elapsed() > LONGEST_SETTLING;
                (stamp == previous || is_overdue).then_some(Trigger::Change)
            } else {
                plan.interval.is_some_and(|interval| began.elapsed() >= interval).then_some(Trigger::Interval)
            };
            if let Some(trigger) = trigger {
                self.seen = stamp;
                return trigger;
            }
            previous = stamp;
            tokio::time::sleep(SHORTEST_PAUSE.max(looked.elapsed() * PAUSE_PER_LOOK)).await;
        }
    }
}

/// A site that does not load is a state like any other, so that each mistake is told once.
fn stamp(plan: &Plan, options: &Options) -> String {
    let stamp = Site::load(&plan.folder).and_then(|site| site.stamp(options, &plan.own_files));
    stamp.unwrap_or_else(|error| error.to_string())
}
