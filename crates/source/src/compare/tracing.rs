//! Adds statements to a patched file that write down which of its changed parts run.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};
use tree_sitter::Node;

use super::grammar::{Grammar, children, descendants, field, text_of};

/// In the root of the copy. Each mark that is passed adds a line with its number.
pub const TRACE_FILE: &str = ".sitemend-trace.log";

pub struct Traced {
    pub text: String,
    /// Numbered in this order.
    pub marks: Vec<Mark>,
    /// The names outside functions that it changes, with those that it was told of.
    pub names: BTreeSet<String>,
    /// The change may also act where no mark is, as a removed middleware or hook does.
    pub reaches_further: bool,
}

#[derive(Debug, PartialEq)]
pub struct Mark {
    /// From 1, in the patched file.
    pub lines: Range<usize>,
    pub part: Marked,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Marked {
    /// One that the patch changes.
    Function,
    /// What a call calls that always ran, and now stands behind a condition.
    GuardedCall(String),
    /// A new `except` or `catch`.
    Handler {
        /// It neither gives a value nor leaves.
        only_reports: bool,
        /// It hands a sentence to something other than a log.
        tells_the_visitor: bool,
    },
}

/// `None` for a language that cannot be traced. `first` is the number of the first mark, and `changed` holds the names
/// that other files change.
pub fn traced(path: &str, before: &str, after: &str, first: usize, changed: &BTreeSet<String>) -> Option<Traced> {
    let grammar = Grammar::of(path).filter(|grammar| *grammar != Grammar::Html)?;
    let (old_tree, new_tree) = (grammar.parse(before)?, grammar.parse(after)?);
    let (old, new) = (old_tree.root_node(), new_tree.root_node());
    let (removed, added) = changed_rows(before, after);
    let functions = |root| descendants(root).filter_map(body_of).count();
    let (mut names, mut reaches_further, mut entries) = (changed.clone(), false, Vec::new());
    for (root, text, rows, is_new) in [(old, before, &removed, false), (new, after, &added, true)] {
        for row in rows {
            match part_at(root, text, *row, grammar) {
                Part::Body(body) => entries.extend(is_new.then_some(body)),
                Part::Heading(body) if is_new => entries.push(body),
                Part::Heading(_) if functions(new) >= functions(old) => {}
                Part::Name(name) => drop(names.insert(name)),
                Part::Nothing => {}
                Part::Heading(_) | Part::Unknown => reaches_further = true,
            }
        }
    }
    // A function that only loses lines has no added one to be found by.
    for row in places_of_removals(before, after) {
        let around = [row.saturating_sub(1), row].map(|row| part_at(new, after, row, grammar));
        entries.extend(
            around
                .into_iter()
                .filter_map(|part| if let Part::Body(body) | Part::Heading(body) = part { Some(body) } else { None }),
        );
    }
    let mut waiting: Vec<String> = names.iter().cloned().collect();
    while let Some(name) = waiting.pop() {
        for user in descendants(new).filter(|node| node.child_count() == 0 && text_of(*node, after) == name) {
            match part_at(new, after, user.start_position().row, grammar) {
                Part::Body(body) | Part::Heading(body) => entries.push(body),
                Part::Name(other) => waiting.extend(names.insert(other.clone()).then_some(other)),
                Part::Nothing => {}
                Part::Unknown => reaches_further = true,
            }
        }
    }
    entries.sort_by_key(Node::start_byte);
    entries.dedup();
    let rows = |node: Node| node.start_position().row + 1..node.end_position().row + 2;
    let starts = entries.iter().filter_map(|body| {
        Some((first_statement(*body)?, Mark { lines: rows(with_heading(*body)), part: Marked::Function }))
    });
    let guarded = newly_guarded([old, new], [before, after], &added).into_iter();
    let guarded = guarded.map(|(node, callee)| (node, Mark { lines: rows(node), part: Marked::GuardedCall(callee) }));
    let mut places: Vec<(Node, Mark)> = starts.chain(guarded).collect();
    let is_new_handler = |node: &Node| {
        matches!(node.kind(), "except_clause" | "catch_clause" | "rescue") && added.contains(&node.start_position().row)
    };
    for body in descendants(new)
        .filter(is_new_handler)
        .filter_map(|clause| children(clause).into_iter().rfind(|node| is_block(*node)))
    {
        places
            .extend(first_statement(body).map(|first| (first, Mark { lines: rows(body), part: handler(body, after) })));
    }
    places.sort_by_key(|(node, _)| node.start_byte());
    let mut insertions = Vec::new();
    for (nth, (node, _)) in places.iter().enumerate() {
        let mark = statement(grammar, path, first + nth, &after[..node.start_byte()]);
        // The only statement of a condition without braces.
        if node.parent().is_some_and(is_condition) {
            let [open, close] = if grammar == Grammar::Ruby { ["(", ")"] } else { ["{", "}"] };
            insertions.extend([(node.start_byte(), format!("{open} {mark}")), (node.end_byte(), format!(" {close}"))]);
        } else {
            insertions.push((node.start_byte(), mark));
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut text = after.to_owned();
    insertions.iter().rev().for_each(|(at, inserted)| text.insert_str(*at, inserted));
    Some(Traced { text, marks: places.into_iter().map(|(_, mark)| mark).collect(), names, reaches_further })
}

/// These lines, from 1, hold nothing but imports and comments.
pub fn only_imports(path: &str, text: &str, lines: Range<usize>) -> bool {
    let Some(grammar) = Grammar::of(path).filter(|grammar| *grammar != Grammar::Html) else { return false };
    let Some(tree) = grammar.parse(text) else { return false };
    lines.into_iter().all(|line| matches!(part_at(tree.root_node(), text, line - 1, grammar), Part::Nothing))
}

enum Part<'a> {
    /// Of a function, or a statement of a PHP script, which runs for each request.
    Body(Node<'a>),
    /// The line that declares or decorates the function with this body.
    Heading(Node<'a>),
    /// It is given its value outside any function.
    Name(String),
    /// A comment, an import or a blank line.
    Nothing,
    Unknown,
}

fn part_at<'a>(root: Node<'a>, text: &str, row: usize, grammar: Grammar) -> Part<'a> {
    let spans = |node: &Node| (node.start_position().row..=node.end_position().row).contains(&row);
    let mut path = vec![root];
    while let Some(inner) =
        children(path[path.len() - 1]).into_iter().rfind(|node| spans(node) && node.kind() != "comment")
    {
        path.push(inner);
    }
    let is_inside = |body: &Node| first_statement(*body).is_some_and(|first| first.start_position().row <= row);
    if let Some(body) = path.iter().rev().filter_map(|node| body_of(*node)).find(is_inside) {
        return Part::Body(body);
    }
    let is_container = |node: &&Node| {
        matches!(node.kind(), "class_definition" | "class_declaration" | "class_body" | "class" | "module")
            || matches!(node.kind(), "block" | "body_statement" | "declaration_list" | "export_statement")
    };
    let Some(statement) = path[1..].iter().find(|node| !is_container(node)) else { return Part::Nothing };
    let declared = descendants(*statement).take(3).find_map(|node| match node.kind() {
        "assignment" => node.child_by_field_name("left"),
        "variable_declarator" => node.child_by_field_name("name"),
        "const_element" => node.named_child(0),
        _ => None,
    });
    let function = descendants(*statement).filter_map(body_of).find(|body| body.end_position().row >= row);
    match (statement.kind(), declared, function) {
        (kind, ..) if kind.contains("import") || kind == "namespace_use_declaration" || kind == "php_tag" => {
            Part::Nothing
        }
        _ if text_of(*statement, text).contains("= require(") && function.is_none() => Part::Nothing,
        ("call", ..) if field(*statement, "method", text).is_some_and(|name| name.starts_with("require")) => {
            Part::Nothing
        }
        // A class's own attributes, such as a form's fields, are used through the class.
        (_, Some(name), _) if statement.parent() == Some(root) && name.child_count() == 0 => {
            Part::Name(text_of(name, text).to_owned())
        }
        (_, None, Some(body)) => Part::Heading(body),
        (kind, ..)
            if grammar == Grammar::Php
                && statement.parent() == Some(root)
                && kind.ends_with("_statement")
                && kind != "declare_statement" =>
        {
            Part::Body(*statement)
        }
        _ => Part::Unknown,
    }
}

fn body_of(node: Node) -> Option<Node> {
    let is_function = node.kind().contains("function")
        || node.kind().starts_with("method_de")
        || matches!(node.kind(), "method" | "singleton_method" | "do_block" | "block");
    let body = node.child_by_field_name("body").filter(|_| is_function)?;
    is_block(body).then_some(body)
}

/// The whole function, with its decorators.
fn with_heading(body: Node) -> Node {
    let function = body.parent().filter(|_| is_block(body)).unwrap_or(body);
    function.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(function)
}

fn is_block(node: Node) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "compound_statement" | "body_statement" | "block_body" | "then")
}

fn is_condition(node: Node) -> bool {
    matches!(node.kind(), "if_statement" | "if" | "unless" | "if_modifier" | "unless_modifier") && node.is_named()
}

/// Ruby's grammar has no node around an expression that is a statement.
fn is_expression(statement: &Node) -> bool {
    matches!(statement.kind(), "expression_statement" | "call")
}

fn first_statement(body: Node) -> Option<Node> {
    if is_block(body) { children(body).into_iter().find(|node| node.kind() != "comment") } else { Some(body) }
}

/// The calls that the file had, and that now lie inside an added condition or after one that leaves.
fn newly_guarded<'a>(
    [old, root]: [Node<'a>; 2],
    [before, after]: [&str; 2],
    added: &BTreeSet<usize>,
) -> Vec<(Node<'a>, String)> {
    let test = |node: Node, text| {
        let test = node.child_by_field_name("condition").filter(|_| is_condition(node))?;
        let test = text_of(test, text);
        Some(test.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(test))
    };
    let old_tests: Vec<&str> = descendants(old).filter_map(|node| test(node, before)).collect();
    let are_more = descendants(root).filter_map(|node| test(node, after)).count() > old_tests.len();
    let lines: Vec<&str> = after.lines().collect();
    let is_new = |node: &Node| {
        let (row, Some(own)) = (node.start_position().row, test(*node, after)) else { return false };
        // A condition that is only reworded guards what it did.
        let is_narrowed = |old: &&str| {
            let more = own.strip_prefix(*old).or_else(|| own.strip_suffix(*old));
            more.is_some_and(|more| more.split_whitespace().any(|word| matches!(word, "&&" | "and")))
        };
        added.contains(&row) && !before.contains(lines[row].trim()) && (are_more || old_tests.iter().any(is_narrowed))
    };
    // A call that the patch adds, such as one more refusal, never ran before.
    let calls = |text: &str, callee: &str| text.matches(&format!("{callee}(")).count();
    let mut found = Vec::new();
    for condition in descendants(root).filter(is_new) {
        let leaves = descendants(condition).any(|node| matches!(node.kind(), "return" | "continue_statement" | "next"));
        let following =
            std::iter::successors(condition.next_named_sibling(), Node::next_named_sibling).filter(|_| leaves);
        let branch = condition.child_by_field_name("consequence").or(condition.child_by_field_name("body"));
        let inside =
            branch.map(|branch| if is_block(branch) { children(branch) } else { vec![branch] }).unwrap_or_default();
        for statement in inside.into_iter().chain(following).filter(is_expression) {
            let call = descendants(statement).filter(Node::is_named).take(3).find(|node| node.kind().contains("call"));
            let callee = call
                .and_then(|call| text_of(call, after).split('(').next())
                .filter(|callee| calls(before, callee) >= calls(after, callee).max(1));
            found.extend(callee.map(|callee| (statement, callee.trim().to_owned())));
        }
    }
    found.dedup_by_key(|(node, _)| *node);
    found
}

fn handler(body: Node, text: &str) -> Marked {
    let statements: Vec<Node> = children(body).into_iter().filter(|node| node.kind() != "comment").collect();
    let is_a_call =
        |node: &Node| [Some(*node), node.named_child(0)].iter().flatten().any(|own| own.kind().contains("call"));
    let is_a_log =
        |node: &Node| crate::pattern!(r"(?i)^[^(]*(log|print|console|stderr|warn)").is_match(text_of(*node, text));
    let has_a_sentence = |node: &Node| {
        descendants(*node).any(|own| own.kind().contains("string") && text_of(own, text).split_whitespace().count() > 3)
    };
    let only_reports = |node: &Node| {
        node.kind() == "pass_statement"
            || (is_expression(node) && is_a_call(node) && (is_a_log(node) || has_a_sentence(node)))
    };
    Marked::Handler {
        only_reports: statements.iter().all(only_reports),
        tells_the_visitor: statements.iter().any(|node| !is_a_log(node) && has_a_sentence(node)),
    }
}

/// `preceding` is the text before the statement that it is put in front of.
fn statement(grammar: Grammar, path: &str, number: usize, preceding: &str) -> String {
    match grammar {
        Grammar::Python => {
            let indent = preceding.rsplit('\n').next().unwrap_or_default();
            let end = if indent.trim().is_empty() { format!("\n{indent}") } else { "; ".to_owned() };
            format!(r#"__import__("io").open("{TRACE_FILE}", "a").write("{number}\n"){end}"#)
        }
        Grammar::Php => {
            let up = "/..".repeat(path.matches('/').count());
            format!(r#"@\file_put_contents(__DIR__ . "{up}/{TRACE_FILE}", "{number}\n", \FILE_APPEND); "#)
        }
        Grammar::Ruby => format!(r#"::File.write("{TRACE_FILE}", "{number}\n", mode: "a"); "#),
        _ => format!(
            r#"try {{ (globalThis.process.getBuiltinModule?.("fs") ?? require("fs")).appendFileSync("{TRACE_FILE}", "{number}\n") }} catch {{}} "#
        ),
    }
}

/// From 0: the rows that only `before` has, and those that only `after` has.
fn changed_rows(before: &str, after: &str) -> (BTreeSet<usize>, BTreeSet<usize>) {
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.lines().map(str::trim_end)));
    let diff = TextDiff::from_slices(&before, &after);
    let changes = || diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
    (
        changes().flat_map(|change| change.old_range()).collect(),
        changes().flat_map(|change| change.new_range()).collect(),
    )
}

fn places_of_removals(before: &str, after: &str) -> Vec<usize> {
    let diff = TextDiff::from_lines(before, after);
    diff.ops().iter().filter(|change| change.tag() == DiffTag::Delete).map(|change| change.new_range().start).collect()
}

#[cfg(test)]
mod tests {
    use super::super::syntax_errors;
    use super::*;

    const APP: &str =
        "MOST = 3\n\n@guard\ndef book(n):\n    check(n < MOST)\n    mail(n)\n\ndef show():\n    return 1\n";

    fn marks(path: &str, before: &str, find: &str, replace: &str) -> (Vec<(usize, Marked)>, bool) {
        let traced = traced(path, before, &before.replace(find, replace), 0, &BTreeSet::new()).unwrap();
        assert_eq!(syntax_errors(path, &traced.text), 0, "{}", traced.text);
        (traced.marks.into_iter().map(|mark| (mark.lines.start, mark.part)).collect(), traced.reaches_further)
    }

    #[test]
    fn a_changed_function_and_the_users_of_a_changed_name_are_marked() {
        assert_eq!(marks("a.py", APP, "return 1", "return 2"), (vec![(8, Marked::Function)], false));
        assert_eq!(marks("a.py", APP, "MOST = 3", "MOST = 4"), (vec![(3, Marked::Function)], false));
        assert_eq!(marks("a.py", APP, "    mail(n)\n", "").0[0], (3, Marked::Function));
        assert_eq!(
            marks("a.js", "app.get('/', (q, r) => {\n  r.send(1);\n});\n", "(1)", "(2)"),
            (vec![(1, Marked::Function)], false)
        );
        assert_eq!(
            marks("a.php", "<?php\nif ($a) {\n  save(1);\n}\n", "(1)", "(2)"),
            (vec![(2, Marked::Function)], false)
        );
    }

    #[test]
    fn rubys_blocks_methods_and_modifiers_are_marked() {
        let app = "require 'a'\nMOST = 3\npost '/book' do\n  mail(MOST)\nend\nclass Seat\n  def free?\n    true\n  end\nend\n";
        assert_eq!(marks("a.rb", app, "MOST = 3", "MOST = 4"), (vec![(3, Marked::Function)], false));
        assert_eq!(marks("a.rb", app, "true", "false"), (vec![(7, Marked::Function)], false));
        assert_eq!(marks("a.rb", app, "'a'", "'b'"), (vec![], false));
        assert_eq!(marks("a.rb", app, "mail(MOST)", "mail(MOST) if to").0[1].1, Marked::GuardedCall("mail".into()));
    }

    #[test]
    fn the_users_of_another_files_name_are_marked() {
        let text = "import settings\n\ndef send():\n    mail(settings.DESK)\n\ndef show():\n    return 1\n";
        let marks = traced("a.py", text, text, 0, &["DESK".to_owned()].into()).unwrap().marks;
        assert_eq!(marks, [Mark { lines: 3..5, part: Marked::Function }]);
    }

    #[test]
    fn an_import_of_several_lines_is_no_code() {
        let text = "from forms import (\n    Login,\n)\nMOST = 3\n";
        assert!(only_imports("a.py", text, 1..4) && !only_imports("a.py", text, 2..5));
    }

    #[test]
    fn a_lost_function_or_middleware_may_reach_anything() {
        assert_eq!(marks("a.py", APP, "@guard\n", ""), (vec![(3, Marked::Function)], false));
        assert!(marks("a.py", APP, "def show():\n    return 1\n", "").1);
        assert!(marks("a.js", "app.use(csrf);\napp.listen();\n", "app.use(csrf);\n", "").1);
    }

    #[test]
    fn a_new_handler_is_known_by_what_it_does() {
        for (body, only_reports, tells_the_visitor) in [
            ("log.warning('no mail was sent')", true, false),
            ("flash('Keine Mail wurde versandt')", true, true),
            ("n = 1", false, false),
        ] {
            let (marks, _) = marks(
                "a.py",
                APP,
                "    mail(n)",
                &format!("    try:\n        mail(n)\n    except OSError:\n        {body}"),
            );
            assert_eq!(marks[1].1, Marked::Handler { only_reports, tells_the_visitor });
        }
    }

    #[test]
    fn a_call_behind_a_new_condition_is_marked() {
        for guarded in ["    if n:\n        mail(n)", "    if not n:\n        return\n    mail(n)"] {
            let (marks, _) = marks("a.py", APP, "    mail(n)", guarded);
            assert_eq!(marks[1].1, Marked::GuardedCall("mail".into()));
        }
        let (marks, _) = marks("a.js", "function f(to) {\n  save();\n  mail(to);\n}\n", "mail(", "if (to) mail(");
        assert_eq!(marks[1].1, Marked::GuardedCall("mail".into()));
    }

    #[test]
    fn a_call_behind_a_narrowed_condition_is_marked() {
        let code = "async function f(to) {\n  if (wanted) await mail(to.address);\n}\n";
        assert_eq!(marks("a.js", code, "wanted", "wanted && to").0[1].1, Marked::GuardedCall("mail".into()));
        assert_eq!(marks("a.js", code, "wanted", "to.wants").0.len(), 1);
    }
}
