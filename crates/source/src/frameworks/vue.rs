//! Vue, with Vue Router. React Router's objects have the same shape.

use super::react::views;
use super::{Framework, PLAIN};
use crate::pattern;

pub const VUE: Framework = Framework {
    sign: "vue",
    routes: |_, file, _| {
        views(file, pattern!(r#"\bpath:\s*["'](/[^"']*)["'][^{}]*?\b(?:component|Component|element)\b"#))
    },
    renamed_attributes: &[("to", "href")],
    ..PLAIN
};
