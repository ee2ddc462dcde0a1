//! What the challenges found.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use sitemend_core::comparison::{Difference, EarlierVersion};
use sitemend_core::gate::loosened_field;
use sitemend_core::outcome::{Reason, without_made_up_parts};
use sitemend_core::pattern;
use sitemend_core::verdict::{Finding, Weight};

use crate::Recording;
use crate::causes::{self, Sighting};
use crate::rules::Rule;

/// A rule with no findings applied and was survived.
#[derive(Default)]
pub struct Findings {
    by_rule: Mutex<BTreeMap<Rule, Vec<Finding>>>,
    sightings: Mutex<Vec<Sighting>>,
    differences: Mutex<Vec<Difference>>,
    /// What the mended actions now do.
    effects: Mutex<Vec<String>>,
    recordings: Mutex<Vec<Recording>>,
    intact_fields: Mutex<BTreeSet<String>>,
    earlier_version: Mutex<Option<EarlierVersion>>,
    /// The comparison with a part of the patch, and the words that follow each of its messages.
    of_a_part: Mutex<Option<(Box<Findings>, String)>>,
}

#[derive(Default)]
pub struct Challenged {
    pub findings: Vec<Finding>,
    /// The ids of the challenges that applied.
    pub applied: Vec<String>,
    /// What the mended actions now do to the data.
    pub effects: Vec<String>,
    pub recordings: Vec<Recording>,
    pub differences: Vec<Difference>,
    pub earlier_version: Option<EarlierVersion>,
    /// The baseline's fields whose markup the patch changes, and that are served with all their constraints.
    intact_fields: BTreeSet<String>,
}

impl Challenged {
    /// Whether what was observed settles this doubt of the gate's.
    pub fn answers(&self, doubt: &Reason) -> bool {
        loosened_field(doubt).is_some_and(|name| self.intact_fields.contains(name))
            || self.recordings.iter().any(|recording| recording.answers(doubt))
    }
}

impl Findings {
    pub fn applies(&self, rules: &[Rule]) {
        let mut found = self.by_rule.lock();
        for rule in rules {
            found.entry(*rule).or_default();
        }
    }

    pub fn doubt(&self, rule: Rule, message: String) {
        self.add(Weight::Doubt, rule, message);
    }

    /// `message` holds [`causes::PAGE`] in the place of `page`.
    pub fn doubt_on(&self, page: &str, rule: Rule, message: String) {
        self.sighted(Sighting::doubt(rule, page, message));
    }

    pub fn sighted(&self, sighting: Sighting) {
        self.sightings.lock().push(sighting);
    }

    /// No finding, but a part of what the patch changes.
    pub fn list(&self, differences: Vec<Difference>) {
        self.differences.lock().extend(differences);
    }

    pub fn regression(&self, rule: Rule, message: String) {
        self.add(Weight::Regression, rule, message);
    }

    pub fn unknown(&self, rule: Rule, message: String) {
        self.add(Weight::Unknown, rule, message);
    }

    pub fn observed(&self, effect: String) {
        let mut effects = self.effects.lock();
        if !effects.contains(&effect) {
            effects.push(effect);
        }
    }

    pub fn rests_on(&self, version: EarlierVersion) {
        *self.earlier_version.lock() = Some(version);
    }

    pub(crate) fn note_intact(&self, field: &str) {
        self.intact_fields.lock().insert(field.to_owned());
    }

    /// Whether a probe has run the function around this line of the patched file, and so compared what it does.
    pub fn has_exercised(&self, file: &str, line: usize) -> bool {
        self.recordings.lock().iter().any(|recording| {
            let outcomes = recording.actions.iter().flat_map(|action| &action.observations);
            let mut passed =
                outcomes.flat_map(|(_, outcome)| &outcome.passed).filter_map(|nth| recording.patch.marks.get(*nth));
            passed.any(|mark| mark.file == file && mark.lines.contains(&line))
        })
    }

    /// Returns its warnings.
    pub fn judge(&self, recording: Recording) -> Vec<String> {
        let assessment = crate::judge(&recording);
        self.applies(&Vec::from_iter(assessment.applied));
        for finding in assessment.findings {
            self.keep(finding.rule, Finding { weight: Weight::Doubt, reason: finding.reason });
        }
        self.effects.lock().extend(assessment.effects);
        self.list(assessment.differences);
        self.recordings.lock().extend((!recording.is_empty()).then_some(recording));
        assessment.warnings
    }

    /// Nothing has been found that speaks against the patch.
    pub fn is_empty(&self) -> bool {
        self.sightings.lock().is_empty() && self.by_rule.lock().values().all(Vec::is_empty)
    }

    /// Takes over all of `found` but what `noise` has too, which compares the baseline with a second copy of itself.
    pub fn take_over(&self, found: Self, noise: Self) {
        let steady =
            |text: &str| pattern!(r"(?-u)\b[0-9a-f]{6,}\b").replace_all(&without_made_up_parts(text), "*").into_owned();
        let place = |own: &Sighting| (own.rule, steady(&own.message), steady(&own.page));
        let noisy_places: BTreeSet<_> = noise.sightings.lock().iter().map(place).collect();
        let sightings = found.sightings.into_inner().into_iter().filter(|own| !noisy_places.contains(&place(own)));
        self.sightings.lock().extend(sightings);
        let noise: BTreeSet<_> =
            noise.by_rule.lock().values().flatten().map(|own| steady(&own.reason.message)).collect();
        for (rule, findings) in found.by_rule.into_inner() {
            self.applies(&[rule]);
            findings
                .into_iter()
                .filter(|own| !noise.contains(&steady(&own.reason.message)))
                .for_each(|own| self.keep(rule, own));
        }
        self.list(found.differences.into_inner());
        self.intact_fields.lock().extend(found.intact_fields.into_inner());
    }

    /// Takes over what another comparison found, as doubts. `context` follows each message.
    pub fn adopt(&self, other: Self, context: &str) {
        *self.of_a_part.lock() = Some((other.into(), context.to_owned()));
    }

    /// Once both comparisons have ended.
    pub fn settle(&self) {
        let Some((other, context)) = self.of_a_part.lock().take() else { return };
        other.group_sightings();
        let recordings = other.recordings.into_inner();
        if self.recordings.lock().iter().any(|own| recordings.iter().any(|rest| own.discredits(rest))) {
            return;
        }
        for (rule, findings) in other.by_rule.into_inner() {
            self.applies(&[rule]);
            for Finding { weight, reason } in findings {
                let reason = Reason { message: format!("{} {context}", reason.message), ..reason };
                self.keep(rule, Finding { weight: weight.min(Weight::Doubt), reason });
            }
        }
        self.recordings.lock().extend(recordings);
    }

    pub fn into_challenged(self) -> Challenged {
        self.group_sightings();
        let found = self.by_rule.into_inner();
        let applied = found.keys().map(|rule| rule.0.to_owned()).collect();
        let heaviest = |mut findings: Vec<Finding>| {
            // One that another comparison repeats, with its context.
            let all: Vec<String> = findings.iter().map(|finding| finding.reason.message.clone()).collect();
            findings.retain(|own| !all.iter().any(|other| own.reason.message.starts_with(&format!("{other} "))));
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.weight));
            findings
        };
        Challenged {
            findings: found.into_values().flat_map(heaviest).collect(),
            applied,
            effects: self.effects.into_inner(),
            recordings: self.recordings.into_inner(),
            differences: self.differences.into_inner(),
            earlier_version: self.earlier_version.into_inner(),
            intact_fields: self.intact_fields.into_inner(),
        }
    }

    fn group_sightings(&self) {
        let sightings = std::mem::take(&mut *self.sightings.lock());
        causes::findings(&sightings).into_iter().for_each(|(rule, finding)| self.keep(rule, finding));
    }

    fn add(&self, weight: Weight, rule: Rule, message: String) {
        self.keep(rule, Finding { weight, reason: Reason::new(rule.0, message) });
    }

    fn keep(&self, rule: Rule, finding: Finding) {
        let mut found = self.by_rule.lock();
        let findings = found.entry(rule).or_default();
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
}
