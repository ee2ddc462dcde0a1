//! What `bisect` found.

use console::style;
use sitemend_core::bisection::{Bisection, Mark, Revision};
use sitemend_core::input::shorten;

use super::{diff, safe};
use crate::wording::plural;

const LISTED_SUSPECTS: usize = 10;

pub fn bisection(found: &Bisection) -> String {
    let mut sections = vec![answer(found)];
    sections.extend(found.hunks.iter().map(|hunk| {
        let within = hunk.within.as_ref().map(|within| format!(", in {within}")).unwrap_or_default();
        format!("{}\n{}", style(safe(&format!("{}:{}{within}", hunk.file, hunk.line))).bold(), diff(&hunk.diff))
    }));
    sections.extend(found.opinion.iter().map(|opinion| {
        let lines: String = opinion.text.lines().map(|line| format!("  {}\n", safe(line))).collect();
        format!("{}\n{lines}", style(safe(&format!("Opinion of {}, which nothing has checked:", opinion.model))).bold())
    }));
    let others = found.other_failures.iter().map(|name| format!("\"{name}\" fails too; --target follows it back."));
    let notes = found.notes.iter().cloned().chain(others.take(LISTED_SUSPECTS));
    sections.push(notes.map(|note| format!("{}\n", style(safe(&note)).yellow())).collect());
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn answer(found: &Bisection) -> String {
    let (journey, searched) = (safe(found.journey.as_deref().unwrap_or_default()), found.searched.as_deref());
    let kind = safe(searched.unwrap_or_default().trim_end_matches('s'));
    let skipped = found.tried.iter().filter(|tried| tried.status == Mark::Skipped).count();
    let mut facts = vec![format!("{} over {}", plural(found.trials, "trial"), plural(found.revisions, &kind))];
    facts.extend((skipped > 0).then(|| format!("{skipped} skipped")));
    facts.extend((found.narrowing_trials > 0).then(|| format!("{} to narrow it", found.narrowing_trials)));
    let facts = style(format!("({})", facts.join(", "))).dim();
    let (Some(first_bad), Some(last_good)) = (&found.first_bad, &found.last_good) else {
        let word = style("NOT FOUND").red().bold();
        return match searched {
            None => format!("{word} \"{journey}\" fails, but the site has no earlier commit or checkpoint.\n"),
            Some(_) => format!("{word} No earlier version passes \"{journey}\". {facts}\n"),
        };
    };
    let word = if found.certain { style("FOUND").green() } else { style("UNCERTAIN").yellow() }.bold();
    let culprit = match found.uncommitted {
        true => format!("A change since the newest {kind}"),
        false => format!("The {kind} {}", safe(Revision::short(first_bad))),
    };
    let mut text =
        format!("{word} {culprit} {}broke \"{journey}\". {facts}\n", if found.certain { "" } else { "probably " });
    for suspect in found.suspects.iter().take(LISTED_SUSPECTS) {
        let label = if suspect.id == *first_bad { "first bad" } else { "or" };
        let by = suspect.author.as_ref().map(|author| format!("{author}, ")).unwrap_or_default();
        let (subject, made) = (safe(&shorten(&suspect.subject, 100)), safe(&format!("({by}{})", suspect.at)));
        text += &format!("  {label:>9}  {} {subject} {}\n", safe(&suspect.id), style(made).dim());
    }
    text.extend(found.merged_by.iter().map(|merge| format!("  merged by  {}\n", safe(merge))));
    text + &format!("  last good  {}\n", safe(last_good))
}
