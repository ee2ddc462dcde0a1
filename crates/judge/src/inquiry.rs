//! A check's view of one action. Asking for an outcome that is not recorded gives `None`, and notes it as needed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use sitemend_core::outcome::{Evidence, Reason};
use sitemend_core::pattern;

use crate::action::{Action, Strength};
use crate::effect::Effect;
use crate::outcome::Outcome;
use crate::probe::{Actor, Again, Need, Probe, Side};
use crate::recording::Patch;
use crate::rules::Rule;

/// Each costs a fresh copy of both sides.
const MOST_SUSPECTS: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Response {
    Accepted,
    Refused,
    /// It crashed, or answered as it answers the honest request that it fails. That is no protection.
    Failed,
    /// It gave no answer, or was throttled.
    Unknown,
}

/// What a check objects to.
pub(crate) struct Objection {
    /// They follow the action's name.
    pub words: String,
    /// What each side did in the very place, where a summary of its effect would not show that.
    pub contrast: Option<[String; 2]>,
}

impl Objection {
    pub fn new(words: String, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { words, contrast: Some([before.into(), after.into()]) }
    }
}

impl From<String> for Objection {
    fn from(words: String) -> Self {
        Self { words, contrast: None }
    }
}

/// What a reason's id rests on. Quoted values are left out, since they are made up anew for each patch.
pub(crate) fn subject(words: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r#""[^"]*""#).replace_all(words, "")
}

/// A probe, with what is particular about it in words that follow "with".
pub(crate) type Trial = (String, Probe);

pub(crate) struct Inquiry<'a> {
    pub patch: &'a Patch,
    pub action: &'a Action,
    /// The actions that were observed before it.
    pub siblings: &'a [Action],
    /// Those whose stored data may be the fault, as far as they have been observed.
    pub mended: Vec<&'a Action>,
    pub needs: RefCell<Vec<Need>>,
    /// The ids of the differences that the caller accepts, and those of them that were met.
    pub accept: &'a [String],
    pub accepted: RefCell<Vec<Finding>>,
    is_isolated: Cell<bool>,
    /// How often an outcome was lacking.
    misses: Cell<usize>,
}

impl<'a> Inquiry<'a> {
    pub fn new(patch: &'a Patch, action: &'a Action, siblings: &'a [Action]) -> Self {
        let (needs, mended) = (RefCell::default(), Vec::new());
        Self {
            patch,
            action,
            siblings,
            mended,
            needs,
            accept: &[],
            accepted: RefCell::default(),
            is_isolated: false.into(),
            misses: 0.into(),
        }
    }

    pub fn outcome(&self, side: Side, probe: &Probe) -> Option<&'a Outcome> {
        self.look_up(side, probe, self.is_isolated.get())
    }

    pub fn effect(&self, side: Side, probe: &Probe) -> Option<&'a Effect> {
        self.outcome(side, probe)?.effect.as_ref()
    }

    /// Its effect on the candidate, if that accepts it.
    pub fn accepted_effect(&self, probe: &Probe) -> Option<&'a Effect> {
        self.is(Side::Candidate, probe, Response::Accepted)?;
        self.effect(Side::Candidate, probe)
    }

    /// The first request that this side was sent.
    pub fn honest(&self, side: Side) -> Option<&'a Outcome> {
        self.look_up(side, &Probe::honest(), false)
    }

    /// The candidate answers it as it does the honest request, with what the journey expects to see.
    pub fn says_success(&self, probe: &Probe) -> Option<bool> {
        let (honest, outcome) = (&self.honest(Side::Candidate)?.reply, self.outcome(Side::Candidate, probe)?);
        Some(honest.marks.contains(&true) && outcome.reply.is_like(honest))
    }

    pub fn is_confirming(&self) -> bool {
        self.is_isolated.get()
    }

    /// The two sides' servers may answer one request differently.
    pub fn servers_differ(&self) -> bool {
        let stores = |side| self.honest(side).is_some_and(Outcome::stores);
        // One side's effects say nothing about the other's replies.
        let is_comparable =
            self.action.logs_in || self.action.logs_out || stores(Side::Candidate) || !stores(Side::Baseline);
        (self.action.runs_the_patch || self.action.reference.equivalent.is_some()) && is_comparable
    }

    /// The baseline cannot show what it should store, and the patch has a hand in that.
    pub fn lacks_reference(&self) -> bool {
        let reference = &self.action.reference;
        let is_patched = if self.action.runs_the_patch {
            reference.strength < Strength::Exact
        } else {
            // One and the same handler vouches for nothing that a changed page sends.
            self.patch.changes_what_is_sent
        };
        self.action.writes()
            && (self.action.is_mended || reference.strength == Strength::Suspect)
            && is_patched
            && !reference.fails_earlier
    }

    pub fn is(&self, side: Side, probe: &Probe, response: Response) -> Option<()> {
        (self.response(side, probe)? == response).then_some(())
    }

    /// By its effect where the honest request has one, and otherwise by how its reply compares with that one's.
    pub fn response(&self, side: Side, probe: &Probe) -> Option<Response> {
        let (honest, outcome) = (self.honest(side)?, self.outcome(side, probe)?);
        let reply = &outcome.reply;
        if matches!(reply.first_status, 0 | 429) {
            return Some(Response::Unknown);
        }
        // A broken search shows other words for another term, and refuses nothing by that.
        let is_a_broken_search = side != Side::Candidate && self.action.is_mended && self.action.method == "GET";
        if is_a_broken_search
            && !probe.changes.is_empty()
            && [reply, &honest.reply].iter().all(|own| own.first_status == 200)
            && !honest.stores()
        {
            return Some(Response::Unknown);
        }
        let leads_elsewhere = reply.first_status == honest.reply.first_status && reply.place != honest.reply.place;
        // Another user's page, or another item's, has other words whatever it answers.
        let is_other_page = probe.actor != Actor::User || probe.item > 0;
        let is_accepted = if side != Side::Candidate && !self.action.works_on_baseline() {
            let shows_by_status =
                self.emptied(side)?.is_some_and(|emptied| emptied.reply.first_status != honest.reply.first_status);
            if reply.first_status >= 500
                || (reply.is_like(&honest.reply)
                    && (is_other_page || shows_by_status || reply.lines.is_subset(&honest.reply.lines)))
            {
                return Some(Response::Failed);
            }
            outcome.stores() || self.honest(Side::Candidate)?.reply.is_matched_by(reply)
        } else {
            let tables = self.own_tables(side)?;
            match &outcome.effect {
                Some(effect) if !tables.is_empty() => effect.tables.keys().any(|name| tables.contains(name.as_str())),
                _ => self.reads_as_success(side, outcome)?,
            }
        };
        Some(match is_accepted {
            true => Response::Accepted,
            false if reply.first_status >= 500 => Response::Failed,
            // A page's address may be made from what was sent, so another page is no refusal by itself.
            false
                if !honest.stores()
                    && leads_elsewhere
                    && !self.action.logs_in
                    && !probe.changes.is_empty()
                    && self.ends_unlike_a_refusal(side, outcome)? =>
            {
                Response::Failed
            }
            false => Response::Refused,
        })
    }

    /// The columns whose content depends on the requests before, as ids and counters do. None if `outcomes` had none.
    pub fn drifting(&self, side: Side, outcomes: [&Outcome; 2]) -> Option<Vec<(&'a str, &'a str)>> {
        if outcomes.iter().all(|outcome| !outcome.follows_others) {
            return Some(Vec::new());
        }
        let again = Probe { again: Some(Again::OtherValues(1)), ..Probe::default() };
        let (first, second) =
            (self.honest(side)?.effect.as_ref()?, self.look_up(side, &again, false)?.effect.as_ref()?);
        let changed = second.written().filter(|cell| first.written().all(|own| own != *cell));
        Some(changed.map(|(table, column, _)| (table, column)).collect())
    }

    /// The candidate acts on it, and the baseline refuses it.
    pub fn is_newly_accepted(&self, probe: &Probe) -> Option<()> {
        self.is(Side::Candidate, probe, Response::Accepted)?;
        self.is(Side::Baseline, probe, Response::Refused)
    }

    /// The first trial that `test` objects to, both as it was first sent and alone on fresh copies.
    pub fn find<T: Into<Objection>>(
        &self,
        rule: Rule,
        trials: impl IntoIterator<Item = Trial>,
        test: impl Fn(&str, &Probe) -> Option<T>,
    ) -> Option<Finding> {
        let is_suspect =
            |(what, probe): &Trial| test(what, probe).is_some_and(|found| !self.is_accepted(rule, &found.into().words));
        let suspects: Vec<Trial> = trials.into_iter().filter(is_suspect).collect();
        self.is_isolated.set(true);
        let mut found = None;
        for (what, probe) in suspects.iter().take(MOST_SUSPECTS) {
            let misses = self.misses.get();
            found = test(what, probe).and_then(|words| self.finding(rule, what, probe, words.into()));
            if found.is_some() || self.misses.get() > misses {
                break;
            }
        }
        self.is_isolated.set(false);
        found
    }

    /// As [`Inquiry::find`], for the honest request.
    pub fn find_in_honest<T: Into<Objection>>(
        &self,
        rule: Rule,
        test: impl Fn(&Probe) -> Option<T>,
    ) -> Option<Finding> {
        self.find(rule, [(String::new(), Probe::honest())], |_, probe| test(probe))
    }

    pub fn finding(&self, rule: Rule, what: &str, probe: &Probe, objection: Objection) -> Option<Finding> {
        let Objection { words, contrast } = objection;
        if self.is_accepted(rule, &words) {
            return None;
        }
        let [was, is] = contrast.map_or_else(Default::default, |parts| parts.map(|part| format!("; {part}")));
        let (action, typed) = (self.action, self.action.typed(probe));
        let (before, after) = (self.outcome(Side::Baseline, probe), self.outcome(Side::Candidate, probe));
        let rephrased = action.reference.equivalent.as_ref().map_or(String::new(), |how| format!(" ({how})"));
        let evidence = Evidence {
            actor: probe.actor.name(action),
            request: if what.is_empty() { action.name() } else { format!("{} with {what}", action.name()) },
            before: before?.describe(&typed, &action.relations) + &was + &rephrased,
            after: after?.describe(&typed, &action.relations) + &is,
        };
        Some(Finding { rule, reason: Reason { evidence: Some(evidence.into()), ..self.reason(rule, &words) } })
    }

    fn reason(&self, rule: Rule, words: &str) -> Reason {
        let (name, aside) =
            (self.action.name(), if self.action.journey.is_some() { "" } else { ", which no journey sends," });
        Reason::new(rule.0, format!("{name}{aside} {words}.")).about(&format!("{name} {}", subject(words)))
    }

    fn is_accepted(&self, rule: Rule, words: &str) -> bool {
        let met = (!self.accept.is_empty())
            .then(|| self.reason(rule, words))
            .filter(|reason| self.accept.contains(&reason.id));
        let Some(reason) = met else { return false };
        let mut accepted = self.accepted.borrow_mut();
        if accepted.iter().all(|known| known.reason.id != reason.id) {
            accepted.push(Finding { rule, reason });
        }
        true
    }

    /// Those that the honest request changes and a refused one does not, as a log of attempts would be.
    fn own_tables(&self, side: Side) -> Option<BTreeSet<&'a str>> {
        // A login leaves a session, whose row may or may not be known for one.
        if !self.action.writes() {
            return Some(BTreeSet::new());
        }
        let honest = self.honest(side)?;
        let names = |outcome: &'a Outcome| outcome.effect.iter().flat_map(|effect| effect.tables.keys());
        let refused = self.emptied(side)?.filter(|emptied| !emptied.reply.is_like(&honest.reply));
        let own: BTreeSet<&str> = names(honest)
            .filter(|name| refused.is_none_or(|refused| names(refused).all(|other| other != *name)))
            .map(String::as_str)
            .collect();
        // A handler that stores even what it says that it refuses.
        Some(if own.is_empty() { names(honest).map(String::as_str).collect() } else { own })
    }

    /// It ends elsewhere than a clearly invalid request does.
    fn ends_unlike_a_refusal(&self, side: Side, outcome: &Outcome) -> Option<bool> {
        Some(self.emptied(side)?.is_none_or(|emptied| emptied.reply.place != outcome.reply.place))
    }

    /// What sets the honest reply apart from a refusal is there.
    fn reads_as_success(&self, side: Side, outcome: &Outcome) -> Option<bool> {
        let (honest, reply) = (&self.honest(side)?.reply, &outcome.reply);
        // A form may list every complaint at once, the journey's among them.
        if self.action.expects_refusal {
            return Some(reply.is_like(honest) && reply.lines.is_subset(&honest.lines));
        }
        let Some(refusal) = self.emptied(side)?.map(|emptied| &emptied.reply).filter(|own| own.is_like(honest)) else {
            return Some(reply.is_like(honest));
        };
        // A page may show a line by chance, such as a captcha's question. A notice comes each time.
        let mut repeats = vec![&self.look_up(side, &Probe::default(), false)?.reply];
        if self.is_confirming() {
            repeats.push(&self.look_up(side, &Probe::honest(), true)?.reply);
        }
        let is_steady = |line: &&u32| repeats.iter().all(|again| again.lines.contains(line));
        let mut notices = honest.lines.difference(&refusal.lines).filter(is_steady).peekable();
        let has_the_words = match notices.peek() {
            Some(_) => notices.all(|line| reply.lines.contains(line)),
            None if !honest.lines.iter().all(|line| is_steady(&line)) => true,
            None => refusal.lines.is_subset(&honest.lines) || reply.lines.is_subset(&honest.lines),
        };
        Some(reply.is_like(honest) && has_the_words)
    }

    /// The outcome of a request that is clearly invalid, if the action has a field to spoil.
    fn emptied(&self, side: Side) -> Option<Option<&'a Outcome>> {
        match self.action.entered().next() {
            Some(_) => self.look_up(side, &Probe::emptied(self.action), false).map(Some),
            None => Some(None),
        }
    }

    fn look_up(&self, side: Side, probe: &Probe, is_isolated: bool) -> Option<&'a Outcome> {
        let is_it = |need: &Need| need.side == side && need.is_isolated == is_isolated && need.probe == *probe;
        let found = self.action.observations.iter().find(|(need, _)| is_it(need));
        if found.is_none() {
            self.misses.set(self.misses.get() + 1);
            if !self.needs.borrow().iter().any(is_it) {
                self.needs.borrow_mut().push(Need { side, is_isolated, probe: probe.clone() });
            }
        }
        found.map(|(_, outcome)| outcome)
    }
}
