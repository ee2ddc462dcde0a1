//! Memory outlives its runs and reaches other sites and people, so it holds less than a journal may.
//!
//! The journal has masked the secrets that sitemend was told of. This masks those that it can only recognise.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::PastAttempt;
use crate::gate::mask_credentials;
use crate::manifest::is_secret_file;
use crate::redact::MASK;

/// Whatever is written out for a name such as `password`. Each form's one group is what stands before the value.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    const NAME: &str =
        r"(?i-u:secret|pass(?:w(?:or)?d|phrase)|pwd|token|credentials?|[_-]key|(?:api|access|private)key)";
    let in_code = r#"(NAME["'\]]{0,2}[ \t]*(?:=>|:|={1,3})[ \t]*b?["'`])[^"'`\n<${%/#\[ ][^"'`\n]{3,}"#;
    let in_an_address = r#"([?&][A-Za-z_.-]*NAME=)[^&\s"'<${\[][^&\s"']*"#;
    let in_settings =
        r#"(?m:(^[-+ ]?(?:export )?[A-Z0-9_]*(?:SECRET|PASSWORD|TOKEN|KEY)[A-Z0-9_]*=)[^\s"'$\[][^\s(]{3,}\r?$)"#;
    let in_a_step = r#"(NAME[^"`\n]{0,30}["`] (?:with|to take the text) ")[^"\n$\[][^"\n]*"#;
    let pattern = [in_code, in_an_address, in_settings, in_a_step].join("|").replace("NAME", NAME);
    Regex::new(&pattern).expect("the pattern is fixed")
});

impl PastAttempt {
    /// Doing it twice changes nothing more.
    pub fn scrub(&mut self) {
        let reasons = self.reasons.iter_mut().map(|reason| &mut reason.message);
        for text in reasons.chain(&mut self.journeys).chain([&mut self.failure, &mut self.root_cause]) {
            *text = mask(text);
        }
        for symptom in &mut self.symptoms {
            symptom.details = symptom.details.iter().map(|detail| mask_credentials(detail)).collect();
        }
        self.diff = mask(&without_secret_files(&self.diff));
    }
}

fn mask(text: &str) -> String {
    let kept = |found: &Captures| format!("{}{MASK}", found.extract::<1>().1[0]);
    ASSIGNED.replace_all(&mask_credentials(text), kept).into_owned()
}

/// Keeps only the heading of a secret file's patch, and of a packed one, in which nothing could be masked.
fn without_secret_files(diff: &str) -> String {
    let (mut kept, mut is_hidden) = (String::new(), false);
    for line in diff.split_inclusive('\n') {
        let names = line.strip_prefix("diff --git ").or_else(|| line.strip_prefix("+++ ").filter(|_| !is_hidden));
        if let Some(names) = names {
            is_hidden = is_secret_file(names.trim_end().trim_end_matches('"'));
        }
        is_hidden |= line.starts_with("GIT binary patch");
        if names.is_some() || !is_hidden {
            kept.push_str(line);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_what_is_given_to_a_secret_name() {
        for text in [
            "+DB_PASSWORD = \"swordfish and chips\"",
            " app.config['SECRET_KEY'] = 'swordfish'",
            "-  \"apiKey\": \"swordfish\",",
            "+STRIPE_KEY=swordfish",
            "GET /login?user=ada&password=swordfish&next=/ → 404",
            "+if password == 'swordfish':",
            "step 3, fill field \"Your password\" with \"swordfish\": it is disabled",
        ] {
            let masked = mask(text);
            assert!(!masked.contains("swordfish") && masked.contains(MASK), "{masked}");
            assert_eq!(mask(&masked), masked);
        }
    }

    #[test]
    fn leaves_the_code_that_fixes_are_made_of() {
        for text in [
            "+<input type=\"hidden\" name=\"csrf_token\" value=\"{{ csrf_token() }}\">",
            "+  \"X-CSRF-Token\": token,",
            "+  \"X-CSRF-Token\": \"{{ csrf_token }}\",",
            "+password = request.form[\"password\"]",
            "+<a href=\"/reset?token={{ token }}\">",
            "+    key=lambda note: note.title",
            "+<label>Password: \" + field + \"</label>",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn drops_secret_files_and_packed_content() {
        let page = "diff --git a/a.html b/a.html\n--- a/a.html\n+++ b/a.html\n@@ -1 +1 @@\n-a\n+b\n";
        let env = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-DSN=one\n+DSN=two\n";
        let packed = "diff --git a/a.bin b/a.bin\nGIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n";
        assert_eq!(
            without_secret_files(&[env, packed, page].concat()),
            format!("diff --git a/.env b/.env\ndiff --git a/a.bin b/a.bin\n{page}")
        );
    }
}
