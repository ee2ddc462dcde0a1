//! Memory outlives its runs and reaches other sites and people, so it holds less than a journal may.

use super::{PastAttempt, shape};
use crate::outcome::Outcome;
use crate::pattern;
use crate::redact::{MASK, Redactor, names_a_password};

impl PastAttempt {
    /// Reduces a whole diff to its shape, and masks what `redactor` finds in the rest. Doing it twice changes nothing.
    pub fn scrub(&mut self, redactor: &Redactor) {
        let mut redactor = redactor.clone();
        if self.diff != shape::excerpt(&self.shape) {
            // An explanation may repeat what stands in the diff.
            redactor = redactor.and_credentials_in(&[("patch.diff", &self.diff)], &[]);
            self.shape = shape::reduce(&self.diff, &redactor);
            self.diff = shape::excerpt(&self.shape);
        }
        for reason in &mut self.reasons {
            // The gate goes on to quote the file.
            let quotation = pattern!("(?s)(does not match\\.) (?:The file has no|The nearest is|Each of its lines).*");
            reason.message = quotation.replace(&reason.message, "$1").into_owned();
        }
        let reasons = self.reasons.iter_mut().map(|reason| &mut reason.message);
        for text in reasons.chain(&mut self.journeys).chain([&mut self.failure, &mut self.root_cause]) {
            *text = without_typed_passwords(&redactor.text(text));
        }
        for symptom in &mut self.symptoms {
            symptom.details = symptom.details.iter().map(|detail| redactor.text(detail)).collect();
        }
    }

    /// A patch that memory carried here in vain, and the cause that came with any, may be in another site's words.
    pub fn without_borrowed_words(self) -> Option<Self> {
        if self.proposer != "memory" {
            return Some(self);
        }
        (self.verdict == Outcome::Verified).then(|| Self { root_cause: String::new(), ..self })
    }

    /// All that another site gets of it: the kind of fault, the verdict and the patch's shape.
    pub fn for_another_site(mut self) -> Self {
        self.symptoms.iter_mut().for_each(|symptom| symptom.details.clear());
        Self {
            journeys: Vec::new(),
            failure: String::new(),
            root_cause: String::new(),
            files: Vec::new(),
            diff: String::new(),
            reasons: Vec::new(),
            // A new file is source, and has no shape to carry.
            shape: if shape::creates_a_file(&self.shape) { String::new() } else { self.shape },
            ..self
        }
    }
}

fn without_typed_passwords(text: &str) -> String {
    let step = pattern!(r#"(["`]([^"`\n]*)["`] (?:with|to take the text) ")[^"\n$][^"\n]*"#);
    let masked = |step: &regex::Captures| match names_a_password(&step[2]) {
        true => format!("{}{MASK}", &step[1]),
        false => step[0].to_owned(),
    };
    step.replace_all(text, masked).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::Reason;

    #[test]
    fn what_is_said_of_a_patch_does_not_give_away_what_its_shape_hides() {
        let mut past = PastAttempt {
            diff: "@@ -1,2 +1,2 @@\n SMTP_PASS = 'swordfish'\n-PAGE = '/a'\n+PAGE = '/b'\n".to_owned(),
            root_cause: "The line below swordfish names the wrong page.".to_owned(),
            failure: "step 3, fill field \"Your password\" with \"zebra\": it is disabled".to_owned(),
            reasons: vec![Reason::new("gate.no_match", "Edit 1 does not match. The nearest is line 4: `A = 'okapi'`")],
            ..PastAttempt::default()
        };
        past.scrub(&Redactor::by_syntax());
        let stored = serde_json::to_string(&past).unwrap();
        assert!(["swordfish", "zebra", "okapi", "SMTP"].iter().all(|word| !stored.contains(word)), "{stored}");
        assert_eq!(past.diff, "@@ -1,2 +1,2 @@\n-PAGE = '/a'\n+PAGE = '/b'\n");
        let once = past.clone();
        past.scrub(&Redactor::by_syntax());
        assert_eq!(past, once);
    }
}
