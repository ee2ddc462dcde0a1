//! How strict a check's condition is, so that one that stays but is weakened shows.

use std::collections::BTreeSet;

use super::vocabulary::{NO_EXEMPTION, ROUTING};
use crate::gate::syntax::{Kind, Node};

/// How many separate tests can each make `condition` come out as `outcome`.
pub fn ways(condition: &Node, outcome: bool) -> usize {
    let parts = |outcome| condition.children.iter().map(move |part| ways(part, outcome));
    match condition.kind {
        Kind::Not => parts(!outcome).sum(),
        Kind::And | Kind::Or if (condition.kind == Kind::Or) == outcome => parts(outcome).sum(),
        Kind::And | Kind::Or => parts(outcome).max().unwrap_or(0),
        Kind::True | Kind::False => 0,
        _ if condition.mentions(&ROUTING) => 0,
        // Python's `0 < size <= limit` can fail at either end.
        Kind::Compare if !outcome => condition.children.len().saturating_sub(1),
        _ => 1,
    }
}

/// How many further things must hold before `condition` comes out as `outcome`: each lets some requests through.
/// The same test of another field, as in `not email and not mail`, only widens where a value may come from.
pub fn exemptions(condition: &Node, outcome: bool) -> usize {
    let inner = |outcome| condition.children.iter().map(|part| exemptions(part, outcome)).sum();
    match condition.kind {
        Kind::Not => inner(!outcome),
        Kind::And | Kind::Or if (condition.kind == Kind::Or) == outcome => inner(outcome),
        Kind::And | Kind::Or => {
            let tests = condition.children.iter().filter(|part| !part.mentions(&NO_EXEMPTION));
            tests.map(outline).collect::<BTreeSet<_>>().len().saturating_sub(1) + inner(outcome)
        }
        _ => 0,
    }
}

/// What kind of test it is, whatever it is a test of.
fn outline(test: &Node) -> String {
    match test.kind {
        Kind::Not => test.children.iter().map(outline).collect::<String>() + "!",
        Kind::Compare => format!("{} {}", test.text, matches_two_values(test)),
        _ => String::new(),
    }
}

/// `sent != expected`, where neither side is a literal or falls back on the other.
pub fn matches_two_values(test: &Node) -> bool {
    let (Kind::Compare, [left, right]) = (test.kind, &test.children[..]) else { return false };
    let is_variable = |side: &Node| !matches!(side.kind, Kind::Text | Kind::Number | Kind::True | Kind::False);
    let holds = |outer: &Node, inner: &Node| {
        outer.children.last().is_some_and(|last| last.kind != Kind::Key && last.spelling() == inner.spelling())
    };
    let is_equality = test.text.trim_start_matches('!').bytes().all(|byte| byte == b'=');
    is_equality
        && is_variable(left)
        && is_variable(right)
        && !holds(left, right)
        && !holds(right, left)
        && !test.mentions(&ROUTING)
}
