"""The mutants that cargo-mutants lists, under names that outlast a change of line numbers."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

PARTS = ("gate", "patch", "verdict")
SOURCE = "crates/core/src"


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    file: str
    function: str
    line: int
    genre: str
    start: int
    end: int
    replacement: bytes

    @property
    def part(self) -> str:
        return self.file.split("/")[0]


def list_mutants(root: Path) -> list[Mutant]:
    files = [f"--file={SOURCE}/{part}/**" for part in PARTS]
    command = ["cargo", "mutants", "--list", "--json", "--package=sitemend-core", *files]
    mutants: list[Mutant] = []
    namesakes: Counter[str] = Counter()
    for entry in json.loads(subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout):
        text = (root / entry["file"]).read_text()
        start, end = (offset_of(text, **entry["span"][edge]) for edge in ("start", "end"))
        file = entry["file"].removeprefix(f"{SOURCE}/")
        function = re.sub(r"<'.*?>", "", entry["function"]["function_name"]) if entry["function"] else "const"
        name = f"{file} {function}: {describe(entry['genre'], text, start, end, entry['replacement'])}"
        namesakes[name] += 1
        mutants.append(
            Mutant(
                number=len(mutants) + 1,
                name=name if namesakes[name] == 1 else f"{name} ({namesakes[name]})",
                file=file,
                function=function,
                line=entry["span"]["start"]["line"],
                genre=entry["genre"],
                start=len(text[:start].encode()),
                end=len(text[:end].encode()),
                replacement=entry["replacement"].encode(),
            )
        )
    return mutants


def offset_of(text: str, line: int, column: int) -> int:
    return sum(len(before) + 1 for before in text.split("\n")[: line - 1]) + column - 1


def describe(genre: str, text: str, start: int, end: int, replacement: str) -> str:
    old = " ".join(text[start:end].split())
    match genre:
        case "FnValue":
            return f"return {replacement}"
        case "MatchArm":
            return f"delete arm {old.partition(' =>')[0]}"
        case "MatchArmGuard":
            return f"guard [{old} -> {replacement}]"
        case "StructField":
            return f"delete field {old.partition(':')[0]}"
        case _:
            # A function may hold one operator many times, so its neighbours say which is meant.
            return f"{text[:start].split()[-1]} [{old} -> {replacement}] {text[end:].split()[0]}"
