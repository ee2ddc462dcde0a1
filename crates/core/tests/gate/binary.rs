//! Git's binary patches, at their edges.

use sitemend_core::patch::Proposal;

use crate::support::{Site, parse, whole};

/// The gated diff that gives the text file `a` this binary content.
fn packed(bytes: &[u8]) -> String {
    let gated = Site::of(&[("a", "text")]).trusted().check(&Proposal::Files(vec![whole("a", bytes, 0o644)]));
    gated.unwrap().diff().to_owned()
}

#[test]
fn a_file_that_turns_binary_is_packed_and_unpacks_to_the_same_bytes() {
    let bytes = Vec::from_iter(0..=255);
    let diff = packed(&bytes);
    assert!(diff.contains("GIT binary patch\nliteral 256\n"), "{diff}");
    assert_eq!(Site::of(&[("a", "text")]).trusted().after(&parse(diff))["a"], bytes);
}

#[test]
fn content_that_is_longer_than_stated_is_not_cut_short() {
    let diff = packed(b"\0abc").replace("literal 4", "literal 3");
    assert!(Proposal::parse("p", diff.as_bytes()).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn a_delta_may_unpack_to_64_mb() {
    const COPY_64_KB: u8 = 0x80;
    let site = Site::of(&[("a", vec![0; 1 << 16])]).trusted();
    let size = |bytes: usize| [0, 7, 14, 21].map(|shift| (bytes >> shift) as u8 & 127 | u8::from(shift < 21) << 7);
    let rules = |inserted: &[u8]| {
        let sizes = [size(1 << 16), size((64 << 20) + inserted.len())].concat();
        let delta = [&sizes, &[inserted.len() as u8][..], inserted, &[COPY_64_KB; 1024]].concat();
        // Deleting the result spares the test the time to pack it.
        let deletion = "diff --git a/a b/a\ndeleted file mode 100644\n";
        site.rules(&parse(packed(&delta).replace("literal", "delta") + deletion))
    };
    assert_eq!(rules(b""), [""; 0]);
    assert_eq!(rules(b"x"), ["no_match"]);
}
