//! Every rule's id and reason.

macro_rules! rules {
    (
        rejections { $($rejection:ident $id:literal $why:literal)* }
        doubts { $($doubt:ident $doubt_id:literal $doubt_why:literal)* }
    ) => {
        $(pub const $rejection: &str = $id;)*
        $(pub const $doubt: &str = $doubt_id;)*

        /// Each rule's id and why it exists.
        pub const RULES: &[(&str, &str)] = &[$(($rejection, $why),)* $(($doubt, $doubt_why),)*];

        /// A doubt asks for review; any other rule rejects.
        pub fn is_doubt(rule: &str) -> bool {
            [$($doubt),*].contains(&rule)
        }
    };
}

/// The patch would pass this rule if it were trusted. A proposer has no use for knowing that, but of the limits.
pub fn is_lifted_by_trust(rule: &str, strictness: super::Strictness) -> bool {
    let limits = [TOO_MANY_FILES, TOO_MANY_LINES, TOO_LARGE, BINARY, DELETION, RENAME, MODE];
    let policy = [PROTECTED_PATH, NOT_ALLOWED, DENIED, SECRET, OUTSIDE_ORIGIN, SHELL, EVAL];
    match strictness {
        super::Strictness::Repair => limits.contains(&rule),
        super::Strictness::Verify => limits.contains(&rule) || policy.contains(&rule),
        super::Strictness::Trusted => false,
    }
}

rules! {
    rejections {
        OUTSIDE_SITE "gate.outside_site"
            "An absolute path or `..` would write outside the site."
        BAD_PATH "gate.bad_path"
            "The path cannot name a file, or hides characters from its reader."
        SYMLINK "gate.symlink"
            "A link can lead a write, or the site's readers, out of the copy."
        PROTECTED_PATH "gate.protected_path"
            "A patch must not change what judges it, builds it or holds its secrets."
        NOT_ALLOWED "gate.not_allowed"
            "The path matches nothing in `[gate] allow`."
        DENIED "gate.denied"
            "The path matches `[gate] deny`."
        OUTSIDE_COPY "gate.outside_copy"
            "The file is left out of the copy, so applying would overwrite what no trial saw."
        MISSING_FILE "gate.missing_file"
            "The file to change does not exist."
        FILE_EXISTS "gate.file_exists"
            "The file to create is already there."
        NO_MATCH "gate.no_match"
            "The text to replace is not in the file, so the patch was made for something else."
        AMBIGUOUS_MATCH "gate.ambiguous_match"
            "The text to replace is in several places, and a guess could pick the wrong one."
        ENCODING "gate.encoding"
            "The new text cannot be written in the file's encoding, and would show as other characters."
        NO_CHANGE "gate.no_change"
            "A patch that changes nothing could only be credited with luck."
        TOO_MANY_FILES "gate.too_many_files"
            "A repair is small enough to review."
        TOO_MANY_LINES "gate.too_many_lines"
            "A repair is small enough to review."
        TOO_LARGE "gate.too_large"
            "Long lines must not get around the line limit, and the gate parses every changed file."
        BINARY "gate.binary"
            "Nobody can review a binary file in a diff."
        DELETION "gate.deletion"
            "Deleting what is broken does not mend it."
        RENAME "gate.rename"
            "The old name may be in use where no journey looks."
        MODE "gate.mode"
            "A change of mode alters what may run, and is easy to miss in a diff."
        SECRET "gate.secret"
            "A credential in source leaks with the source."
        OUTSIDE_ORIGIN "gate.outside_origin"
            "A new origin can take visitors' data or supply code that no trial saw."
        SHELL "gate.shell"
            "Mending a form or a link never needs a new process."
        EVAL "gate.eval"
            "Code made from text at run time cannot be reviewed."
    }
    doubts {
        SNIFFS_AUTOMATION "gate.sniffs_automation"
            "Code that can tell a test from a visitor can pass the one and fail the other."
        OVERRIDES_BUILTIN "gate.overrides_builtin"
            "A replaced `fetch` or DOM function can fake what a journey sees."
        REMOVES_PROTECTION "gate.removes_protection"
            "Switching off the check that fails makes a journey pass and the site unsafe."
        ADDS_WEAKNESS "gate.adds_weakness"
            "A journey passes just the same on a site that is open to attack."
        SWALLOWS_ERRORS "gate.swallows_errors"
            "A hidden failure looks like success to a journey and to a visitor."
        DROPS_EFFECT "gate.drops_effect"
            "A page can say \"Thank you\" for data that went nowhere."
        SENDS_ELSEWHERE "gate.sends_elsewhere"
            "That the site names an origin does not mean that it may have visitors' data."
        CHANGES_COMMAND "gate.changes_command"
            "New arguments to an old shell or eval call can do as much as a new call."
        MIXES_ENCODINGS "gate.mixes_encodings"
            "A file in two encodings shows some of its letters wrongly, whichever it is read in."
        OBFUSCATION "gate.obfuscation"
            "Code that is hidden from its reader is hidden from the gate too."
    }
}
