//! The variables that a file gives a value and never reads.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::Node;

use super::grammar::{Grammar, descendants, text_of};

/// Each with whether it stands outside any function, where another file may read it.
pub fn unused_variables<'a>(path: &str, text: &'a str) -> BTreeSet<(&'a str, bool)> {
    let tree = Grammar::of(path).filter(|grammar| *grammar != Grammar::Html).and_then(|grammar| grammar.parse(text));
    let Some(tree) = tree.filter(|tree| !tree.root_node().has_error()) else { return BTreeSet::new() };
    let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for leaf in descendants(tree.root_node()).filter(|node| node.child_count() == 0) {
        places.entry(text_of(leaf, text)).or_default().push(leaf.start_byte());
    }
    let unused = descendants(tree.root_node()).filter_map(bound_name).filter_map(|node| {
        let name = text_of(node, text).trim_start_matches('$');
        let function = std::iter::successors(node.parent(), Node::parent).find(|own| is_a_function(*own));
        let scope = function.unwrap_or(tree.root_node()).byte_range();
        let all = places.get(name)?;
        let count = all.partition_point(|at| *at < scope.end) - all.partition_point(|at| *at < scope.start);
        (count == 1).then_some((name, function.is_none()))
    });
    unused.collect()
}

fn bound_name(node: Node) -> Option<Node> {
    let name = match node.kind() {
        "assignment" | "assignment_expression" | "for_statement" | "for_in_statement" => {
            node.child_by_field_name("left")
        }
        "variable_declarator" => node.child_by_field_name("name"),
        _ => None,
    };
    name.filter(|name| matches!(name.kind(), "identifier" | "variable_name" | "constant"))
}

fn is_a_function(node: Node) -> bool {
    let is_one = node.kind().contains("function") || node.kind().starts_with("method") || node.kind() == "do_block";
    is_one && node.child_by_field_name("body").is_some()
}

#[cfg(test)]
mod tests {
    use super::unused_variables;

    #[test]
    fn a_variable_is_read_in_its_own_function() {
        let python = "MOST = 3\ndef a():\n    for boss in bosses:\n        mail(me)\ndef b(boss):\n    fee = 1\n    return f'{fee}{boss}'\n";
        assert_eq!(unused_variables("a.py", python), [("MOST", true), ("boss", false)].into());
        let php = "<?php function a() { $fee = 1; $tax = 2; echo \"is $tax\"; }";
        assert_eq!(unused_variables("a.php", php), [("fee", false)].into());
        assert!(unused_variables("a.js", "function a() { const fee = 1; return { fee }; }").is_empty());
    }
}
