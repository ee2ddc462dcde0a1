"""The tests that judge a mutant: Rust's test functions, and each case of the gate's tables by itself."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

# These only loop over the cases.
TABLE_TEST = b'run(include_str!("cases/'
TEST_FUNCTION = re.compile(rb"(?ms)^( *)#\[test\]\s+fn (\w+).*?^\1\}")


@dataclass(frozen=True)
class Test:
    name: str
    request: bytes
    fingerprint: str


def fingerprint(*texts: bytes) -> str:
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:12]


def test_files(core: Path) -> dict[str, bytes]:
    """By the path that each has in the copy."""
    files = {f"tests/{path.name}": path.read_bytes() for path in sorted(core.glob("tests/gate/*.rs"))}
    del files["tests/main.rs"]
    return files | {"verdict/tests.rs": (core / "src/verdict/tests.rs").read_bytes()}


def module_of(path: str) -> str:
    return path.removesuffix(".rs").replace("/", "::")


def functions_in(source: bytes) -> dict[str, bytes]:
    return {found[2].decode(): found[0] for found in TEST_FUNCTION.finditer(source) if TABLE_TEST not in found[0]}


def with_test_table(path: str, source: bytes) -> bytes:
    """Plain functions and a table of them, since the standard harness runs once for each process."""
    rows = "".join(f'("{module_of(path)}::{name}", {name}),' for name in functions_in(source))
    table = f"pub const TESTS: &[(&str, fn())] = &[{rows}];\n"
    return source.replace(b"#[test]", b"").replace(b"crate::support", b"super::support") + table.encode()


def list_tests(core: Path) -> list[Test]:
    files = test_files(core)
    helpers = {path: b" ".join(TEST_FUNCTION.sub(b"", source).split()) for path, source in files.items()}
    tests = []
    for path, source in files.items():
        for function, text in functions_in(source).items():
            name = f"{module_of(path)}::{function}"
            tests.append(Test(name, name.encode(), fingerprint(text, helpers[path], helpers["tests/support.rs"])))
    for table in sorted(core.glob("tests/gate/cases/*.txt")):
        for case in table.read_bytes().removeprefix(b"=== ").rstrip(b"\n").split(b"\n=== "):
            title = case.decode().partition("\n")[0]
            tests.append(Test(f"{table.stem}: {title}", case, fingerprint(case)))
    return tests
