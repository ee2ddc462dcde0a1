//! GitHub's Markdown, for a pull request's body, a comment and a step summary.

mod comparison;
pub mod escape;
mod evidence;
mod scan;

use sitemend_core::input::shorten;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;

use self::escape::{code, inert, prose};
use crate::wording::{Tone, all_reasons, best_candidate, caveats, failed, meaning, seconds, standing};

/// GitHub takes 65,536 characters; the rest is room for what the caller adds.
const MOST_BYTES: usize = 60_000;
const LONGEST_TITLE: usize = 100;
const MOST_REASONS: usize = 12;

/// `doubts` are sentences, already in Markdown, that a reader must see before trusting the verdict.
pub fn render(run: &Run, doubts: &[String]) -> String {
    let (mut text, footer) = (verdict(run, doubts), footer(run));
    let mut is_whole = true;
    for section in [
        comparison::how_to_accept(run),
        claim(run),
        comparison::render(run),
        scan::findings(run),
        evidence::table(run),
        evidence::patch(run),
        evidence::generated(run),
        evidence::failures(run),
        evidence::challenges(run),
    ] {
        if text.len() + section.len() + footer.len() > MOST_BYTES {
            is_whole = false;
        } else if !section.is_empty() {
            text += &format!("\n{section}");
        }
    }
    format!("{text}{}\n{footer}", if is_whole { "" } else { "\nThe rest is in the HTML report.\n" })
}

/// One plain line, for a pull request and its commit.
pub fn title(run: &Run) -> String {
    let candidate = best_candidate(run);
    let still_failing: std::collections::HashSet<&str> =
        candidate.into_iter().flat_map(failed).map(|result| result.name.as_str()).collect();
    let mended: Vec<_> = failed(&run.baseline).filter(|result| !still_failing.contains(result.name.as_str())).collect();
    let name = |text: &str| inert(&shorten(text, LONGEST_TITLE));
    let subject = match &mended[..] {
        [] => format!("Change {}", name(&run.heading.site)),
        [only] => format!("Fix \"{}\"", name(&only.name)),
        [first, others @ ..] => format!("Fix \"{}\" and {} more", name(&first.name), others.len()),
    };
    match run.outcome() {
        outcome if outcome.is_success() => subject,
        Outcome::NeedsReview => format!("Needs review: {subject}"),
        outcome => format!("Unproven ({outcome}): {subject}"),
    }
}

fn verdict(run: &Run, doubts: &[String]) -> String {
    let outcome = run.outcome();
    let mark = match Tone::of_run(run) {
        Tone::Good if doubts.is_empty() => "✅",
        Tone::Good | Tone::Unsure => "⚠️",
        Tone::Bad => "❌",
    };
    let scope = if doubts.is_empty() || !outcome.is_success() { "" } else { ", on other files than these" };
    let (site, word) = (prose(&run.heading.site), standing(run));
    let mut text = format!("## {mark} {site}: {word}{scope}\n\n{}\n", meaning(run));
    let unproven = run.best_attempt().is_some() && !outcome.is_success();
    let unproven = unproven.then(|| "**This patch is not verified.**".to_owned());
    text.extend(unproven.iter().chain(doubts).map(|doubt| format!("\n> [!WARNING]\n> {doubt}\n")));

    let reasons: Vec<_> = all_reasons(run).collect();
    let listed = reasons.iter().take(MOST_REASONS).map(|reason| {
        let observed = reason.evidence.iter().flat_map(|evidence| evidence.lines());
        let observed: String =
            observed.map(|(label, text)| format!("  - {label}: {}\n", prose(&shorten(&text, 300)))).collect();
        let id = if reason.is_a_difference() { format!(" (id {})", code(&reason.id)) } else { String::new() };
        format!("- {}: {}{id}\n{observed}", code(&reason.rule), prose(&shorten(&reason.message, 500)))
    });
    if !reasons.is_empty() {
        text += &format!("\n{}{}", listed.collect::<String>(), evidence::more("- ", reasons.len(), MOST_REASONS));
    }
    text
}

/// The proposer's own words are marked as such, since nothing has judged them.
fn claim(run: &Run) -> String {
    let goal = run.heading.goal.iter().map(|goal| format!("**Reported:** {}\n\n", prose(goal)));
    let told = run.best_attempt().into_iter().flat_map(|attempt| {
        let proposed = &attempt.proposed;
        let cause = format!("Cause, according to {}", code(&proposed.proposer));
        let parts = [(cause, &proposed.root_cause), ("Change".to_owned(), &proposed.explanation)];
        parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| format!("**{label}:** {}\n\n", prose(text)))
    });
    let text: String = goal.chain(told).collect();
    text.strip_suffix('\n').unwrap_or_default().to_owned()
}

fn footer(run: &Run) -> String {
    let mut facts = vec![format!("sitemend run {}", code(&run.heading.run))];
    facts.extend(run.heading.git.iter().map(|git| prose(&git.to_string())));
    facts.extend(run.ending.iter().map(|ending| seconds(ending.duration_ms)));
    if let Some(proof) = run.proof() {
        facts.push(format!("snapshot {}", code(&format!("{:.12}", proof.source))));
        facts.extend(proof.patch.iter().map(|patch| format!("patch {}", code(&format!("{patch:.12}")))));
        facts.extend(proof.browser.iter().map(|browser| prose(browser)));
    }
    let caveats: String = caveats(run).iter().map(|caveat| format!("{}\n\n", prose(caveat))).collect();
    format!("{caveats}<sub>{}</sub>\n", facts.join(" · "))
}
