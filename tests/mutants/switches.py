"""Rewrites Rust source so that it holds all of its mutants, each behind a switch."""

import re
from collections import defaultdict
from collections.abc import Iterator

import tree_sitter_rust
from listing import Mutant
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))
LOGIC = {"&&", "||"}
COMPARISON = {"==", "!=", "<", "<=", ">", ">="}
SITE_OF_GENRE = {
    "BinaryOperator": {"binary_expression", "compound_assignment_expr"},
    "UnaryOperator": {"unary_expression"},
    "StructField": {"struct_expression"},
    "MatchArm": {"match_arm"},
    "FnValue": {"function_item"},
}


def with_switches(source: bytes, mutants: list[Mutant]) -> bytes:
    root = PARSER.parse(source).root_node
    sites: dict[int, list[Mutant]] = defaultdict(list)
    holds_site: set[int] = set()
    for mutant in mutants:
        site = site_of(root, mutant)
        sites[site.id].append(mutant)
        holds_site.update(node.id for node in with_ancestors(site))

    def rewritten(node: Node) -> bytes:
        if node.id not in holds_site:
            return source[node.start_byte : node.end_byte]
        text, copied = b"", node.start_byte
        for child in node.children:
            text += source[copied : child.start_byte] + rewritten(child)
            copied = child.end_byte
        text += source[copied : node.end_byte]
        return switched(source, node, text, sites[node.id]) if node.id in sites else text

    return rewritten(root)


def with_ancestors(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def site_of(root: Node, mutant: Mutant) -> Node:
    """The smallest node that can be swapped whole for its mutated text."""
    node = root.descendant_for_byte_range(mutant.start, mutant.end)
    assert node, mutant.name
    if mutant.genre == "MatchArmGuard":
        return node
    node = next(outer for outer in with_ancestors(node) if outer.type in SITE_OF_GENRE[mutant.genre])
    if mutant.genre in ("FnValue", "MatchArm"):
        return field(node, "body" if mutant.genre == "FnValue" else "pattern")
    # cargo-mutants edits text, so `a && b && c` becomes `a || b && c`, which groups anew.
    while node.parent and node.type == node.parent.type == "binary_expression" and family(node) == family(node.parent):
        node = node.parent
    return node


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, f"{node.type} has no {name}"
    return child


def family(binary: Node) -> tuple[bool, bool]:
    operator = field(binary, "operator").type
    return operator in LOGIC, operator in COMPARISON


def switched(source: bytes, site: Node, original: bytes, mutants: list[Mutant]) -> bytes:
    if mutants[0].genre == "MatchArm":
        joint = b"&&" if site.child_by_field_name("condition") else b"if"
        return b"%s %s !crate::is_on(%d)" % (original, joint, mutants[0].number)
    if mutants[0].genre == "FnValue":
        return switched_body(site, original, mutants)
    # Only one mutant is on at a time, so its branch needs none of the switches inside the site.
    edited = [source[site.start_byte : one.start] + one.replacement + source[one.end : site.end_byte] for one in mutants]
    return b"(%s { %s })" % (branches(mutants, edited), original)


def switched_body(body: Node, original: bytes, mutants: list[Mutant]) -> bytes:
    assert body.parent
    returned = body.parent.child_by_field_name("return_type")
    iterator = re.fullmatch(rb"impl \w*Iterator<Item = (.*)>", returned.text or b"") if returned else None
    if not iterator:
        return b"{ %s %s }" % (branches(mutants, [b"return " + one.replacement for one in mutants]), original)
    # `impl Iterator` must be one type, whichever branch runs.
    items = branches(mutants, [b"Some(Vec::<%s>::from_iter(%s))" % (iterator[1], one.replacement) for one in mutants])
    return (
        b"{ let mutated = %s { None }; let original = if mutated.is_none() { Some(%s) } else { None };"
        b" mutated.into_iter().flatten().chain(original.into_iter().flatten()) }" % (items, original)
    )


def branches(mutants: list[Mutant], texts: list[bytes]) -> bytes:
    return b" ".join(
        b"if crate::is_on(%d) /*<%d*/{ %s }/*>*/ else" % (mutant.number, mutant.number, text)
        for mutant, text in zip(mutants, texts, strict=True)
    )


def branch_extents(source: bytes) -> Iterator[tuple[int, range]]:
    """Each mutant's number, and the bytes of its branch."""
    for branch in re.finditer(rb"(?s)/\*<(\d+)\*/.*?/\*>\*/", source):
        yield int(branch[1]), range(*branch.span())


def with_constants_as_functions(files: dict[str, bytes]) -> dict[str, bytes]:
    """A constant cannot read a switch."""
    switched_constant = re.compile(rb"const (\w+): (\w+) = (\(if crate::is_on.*);")
    names = b"|".join(found[1] for text in files.values() for found in switched_constant.finditer(text))
    use = re.compile(rb"(?m)^(?:pub )?use [^;]*;|(?<!fn )\b(%s)\b" % names)

    def rewritten(text: bytes) -> bytes:
        text = switched_constant.sub(rb"fn \1() -> \2 { \3 }", text)
        return use.sub(lambda found: found[0] + (b"()" if found[1] else b""), text)

    return {path: rewritten(text) for path, text in files.items()}
