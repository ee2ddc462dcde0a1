//! No bytes may make a parser panic. An input is a file's name, a line break, and the file.

#![no_main]

use std::collections::BTreeSet;

use sitemend_core::gate::{self, Baseline, Policy};
use sitemend_core::manifest::{Entry, Manifest, SourceFile};
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_core::{import, journey, settings};

const PAGE: &str = "<form method=\"post\">\n<button type=\"button\">Send</button>\n</form>\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().position(|byte| *byte == b'\n') else { return };
    let (name, bytes) = (String::from_utf8_lossy(&input[..end]).into_owned(), &input[end + 1..]);
    let text = String::from_utf8_lossy(bytes);
    match name.rsplit('.').next().unwrap_or_default() {
        "toml" => drop(settings::parse(&name, &text, "site")),
        "yaml" => drop(journey::parse_suite(&[name], &mut |_| Ok(bytes.to_vec()))),
        "side" => drop(import::import(&name, &text)),
        "json" | "diff" => {
            drop(import::import(&name, &text));
            Proposal::parse(&name, bytes).iter().for_each(through_the_gate);
        }
        _ => through_the_gate(&Proposal::Files(vec![(name, Some(NewFile { bytes: bytes.to_vec(), mode: 0o644 }))])),
    }
});

/// Whatever the gate lets through must come out as a diff that it lets through again.
fn through_the_gate(proposal: &Proposal) {
    let entry = Entry::File { hash: String::new(), size: PAGE.len() as u64, mode: 0o644 };
    let manifest = Manifest([("page.html".to_owned(), entry)].into());
    let sources = [SourceFile { path: "page.html".to_owned(), text: PAGE.to_owned() }];
    let read = |_: &str| Some(PAGE.into());
    let baseline = Baseline { manifest: &manifest, sources: &sources, read: &read, exists_outside_copy: &|_| false };
    let (settings, redactor, allowed_origins) = (&Default::default(), &Default::default(), &BTreeSet::new());
    let policy = Policy { settings, journeys: &[], protected: &[], allowed_origins, redactor, strictness: gate::Strictness::Verify };
    let Ok(patch) = gate::check(proposal, &baseline, &policy) else { return };
    let again = Proposal::parse("again.diff", patch.diff().as_bytes()).expect("the gate's own diff parses");
    let again = gate::check(&again, &baseline, &Policy { strictness: gate::Strictness::Trusted, ..policy }).expect("the gate's own diff applies");
    assert_eq!(again.changes(), patch.changes());
}
