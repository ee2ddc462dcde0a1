//! Presses the buttons that the patch may have changed, in a browser, and records what each side then does.
//!
//! The baseline leads: each press is chosen from the page that the last one left there. The candidate follows.

mod browsing;
mod choice;
mod scope;

use std::collections::{BTreeSet, VecDeque};

use sitemend_judge::causes::shown;
use sitemend_judge::crawl::Version;
use sitemend_judge::{Content, Exploration, Mask, Patch, Press, Reaction};

use self::browsing::{Browsing, Seen};
use self::choice::Choice;
use self::scope::Scope;
use super::crawl::Crawler;
use crate::challenge::Case;
use crate::home::random_word;
use crate::runner::TrialError;

const MOST_VISITORS: usize = 3;
/// For each visitor, with those that do nothing.
const MOST_PRESSES: usize = 30;

/// A press that the baseline reacted to.
struct Move {
    /// The page that is opened first, unless it follows from the last move.
    opens: Option<String>,
    choice: Choice,
}

struct Explorer<'a> {
    case: &'a Case<'a>,
    crawl: &'a Crawler,
    mask: Mask,
}

pub(super) async fn record(
    case: &Case<'_>,
    patch: &Patch,
    crawls: &[&Crawler],
) -> Result<Vec<Exploration>, TrialError> {
    let scoped = crawls.iter().map(|crawl| (*crawl, Scope::of(case, crawl)));
    let mut scoped: Vec<(&Crawler, Scope)> = scoped.filter(|(_, scope)| !scope.pages.is_empty()).collect();
    // A user gets further with the same button.
    scoped.sort_by_key(|(crawl, _)| !crawl.has_login);
    let (mut explorations, mut tried) = (Vec::new(), BTreeSet::new());
    for (crawl, scope) in case.at_most(MOST_VISITORS, "visitors whose buttons could be pressed", scoped) {
        let explorer = Explorer { case, crawl, mask: Mask::new(&random_word(24)) };
        explorations.extend(Box::pin(explorer.explore(patch, &scope, &mut tried)).await?);
        tracing::debug!(pages = scope.pages.len(), buttons = tried.len(), "pressed a visitor's buttons");
    }
    Ok(explorations)
}

impl Explorer<'_> {
    async fn explore(
        &self,
        patch: &Patch,
        scope: &Scope,
        tried: &mut BTreeSet<String>,
    ) -> Result<Option<Exploration>, TrialError> {
        let mut leader = self.start(Version::Old).await?;
        let led = self.lead(&mut leader, scope, tried).await;
        leader.leave().await;
        let (moves, before): (Vec<Move>, Vec<Seen>) = led?.into_iter().unzip();
        if moves.is_empty() {
            return Ok(None);
        }
        let press = |(Move { choice, .. }, seen): (&Move, &Seen)| Press {
            page: shown(&choice.page),
            words: choice.words(),
            typed: seen.typed.clone(),
            is_as_it_stands: choice.is_as_it_stands(),
            reactions: Vec::new(),
        };
        let mut exploration = Exploration {
            visitor: self.crawl.name(),
            is_exact: self.case.mended().next().is_none(),
            presses: moves.iter().zip(&before).map(press).collect(),
        };
        add(&mut exploration, (leader, before), self.follow(Version::New, &moves).await?).await?;
        if sitemend_judge::needs_repeating(patch, &exploration) {
            let (control, again) =
                tokio::try_join!(self.follow(Version::Old, &moves), self.follow(Version::New, &moves))?;
            add(&mut exploration, control, again).await?;
        }
        Ok(Some(exploration))
    }

    async fn start(&self, version: Version) -> Result<Browsing<'_>, TrialError> {
        Browsing::start(self.case, version, &self.crawl.login_steps, self.mask.clone()).await
    }

    async fn lead(
        &self,
        browsing: &mut Browsing<'_>,
        scope: &Scope,
        tried: &mut BTreeSet<String>,
    ) -> Result<Vec<(Move, Seen)>, TrialError> {
        let (mut made, mut presses) = (Vec::new(), 0);
        // A logout would close the other pages, so its page is opened once more at the end.
        let mut pages: VecDeque<(&String, bool)> = scope.pages.iter().map(|path| (path, false)).collect();
        while let Some((path, may_log_out)) = pages.pop_front() {
            // The moves since the page was opened, which the candidate has to make too.
            let (mut since_opening, mut due) = (None, None::<Choice>);
            loop {
                let is_there = |choice: &Choice| choice.is_on(browsing.page());
                let next = due.take_if(|choice| is_there(choice)).or_else(|| {
                    due.is_none().then(|| choice::next(self.case, browsing.page(), scope, tried)).flatten()
                });
                let waits = next.as_ref().is_some_and(|choice| choice.logs_out && !may_log_out);
                if waits && since_opening == Some(0) && pages.back().is_none_or(|(_, is_for_it)| !is_for_it) {
                    pages.push_back((path, true));
                }
                let Some((choice, count)) = next.filter(|_| !waits).zip(since_opening) else {
                    if since_opening == Some(0) && due.take().is_none() {
                        break;
                    }
                    if !browsing.open(path).await? {
                        break;
                    }
                    since_opening = Some(0);
                    continue;
                };
                presses += 1;
                if presses > MOST_PRESSES {
                    self.case
                        .runner
                        .journal
                        .warn(format!("the challenges stopped after pressing {MOST_PRESSES} buttons"));
                    return Ok(made);
                }
                tried.insert(choice.key.clone());
                let seen = browsing.press(&choice).await?;
                due = choice.sequel(seen.as_ref().is_some_and(|seen| seen.reaction.asks));
                match seen {
                    Some(seen) if seen.is_a_reference(&choice) => {
                        made.push((Move { opens: (count == 0).then(|| path.clone()), choice }, seen));
                        since_opening = Some(count + 1);
                    }
                    // The candidate would not have this row.
                    Some(seen) if !seen.reaction.effect.is_empty() => return Ok(made),
                    _ if browsing.open(path).await? => since_opening = Some(0),
                    _ => break,
                }
            }
        }
        Ok(made)
    }

    /// As far as it can. Other challenges tell of a button that is gone.
    async fn follow(&self, version: Version, moves: &[Move]) -> Result<(Browsing<'_>, Vec<Seen>), TrialError> {
        let (mut browsing, mut all) = (self.start(version).await?, Vec::new());
        let followed = async {
            for Move { opens, choice } in moves {
                if let Some(path) = opens
                    && !browsing.open(path).await?
                {
                    break;
                }
                let Some(seen) = browsing.press(choice).await? else { break };
                all.push(seen);
            }
            Ok::<(), TrialError>(())
        };
        let followed = followed.await;
        browsing.leave().await;
        followed.map(|()| (browsing, all))
    }
}

async fn add(
    exploration: &mut Exploration,
    (old, before): (Browsing<'_>, Vec<Seen>),
    (new, after): (Browsing<'_>, Vec<Seen>),
) -> Result<(), TrialError> {
    for (press, (before, after)) in exploration.presses.iter_mut().zip(before.into_iter().zip(after)) {
        let mut contents = <[Content; 2]>::default();
        if before.text != after.text {
            let (was, is) = tokio::try_join!(old.tables(&before), new.tables(&after))?;
            contents = [Content::of(&before.text, &was, &is), Content::of(&after.text, &is, &was)];
        }
        let [was, is] = contents;
        press
            .reactions
            .push([Reaction { content: was, ..before.reaction }, Reaction { content: is, ..after.reaction }]);
    }
    Ok(())
}
