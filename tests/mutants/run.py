"""Runs every mutant of the gate, patches and the verdict against the tests that reach it.

Exits 1 if one survives or cannot be run and harmless.txt does not explain it, or if that file lists any other.
"""

import argparse
import json
import math
import os
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from build import NOT_RUN, UNVIABLE, build, read_sources
from listing import PARTS, Mutant, list_mutants
from suite import Test, fingerprint, list_tests, test_files
from worker import Worker

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CORE = ROOT / "crates/core"
WORK = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sitemend" / "mutants"
CAUGHT, TIMED_OUT, EXPLAINED, SURVIVING = "caught", "timed out", "explained", "surviving"
# These run while a static is first filled, so their mutants need a process of their own.
RUN_ONCE = {"ascii"}


@dataclass
class Memory:
    """What earlier runs found. Mutants go by name, and tests by fingerprint."""

    sources: str = ""
    built_tests: str = ""
    left_out: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    reached: dict[str, list[int]] = field(default_factory=dict)
    passed: dict[str, list[str]] = field(default_factory=dict)
    failed: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Kept when the sources change, as the first test to try.
    last_catcher: dict[str, str] = field(default_factory=dict)


class Run:
    def __init__(self, memory: Memory, tests: list[Test]) -> None:
        self.memory = memory
        self.worker = Worker(WORK)
        self.catches: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.reaching: dict[int, list[Test]] = defaultdict(list)
        for test in tests:
            if test.fingerprint not in memory.reached:
                self.measure(test)
            for number in memory.reached[test.fingerprint]:
                self.reaching[number].append(test)

    def measure(self, test: Test) -> None:
        answer = self.worker.run(0, test, most_seconds=120)
        if not answer.passed:
            sys.exit(f"With no mutant, this test fails: {test.name}\nSee {WORK / 'worker.log'}")
        self.memory.seconds[test.fingerprint], self.memory.reached[test.fingerprint] = answer.seconds, answer.reached

    def outcome(self, mutant: Mutant, slowest: float) -> str:
        memory, tests = self.memory, self.reaching[mutant.number]
        if mutant.name in memory.left_out:
            return memory.left_out[mutant.name]
        outcome, catcher = memory.failed.get(mutant.name, (SURVIVING, ""))
        if any(test.fingerprint == catcher for test in tests):
            return outcome
        passed = memory.passed.setdefault(mutant.name, [])
        known = set(passed)
        untried = [test for test in tests if test.fingerprint not in known and self.cost(test) <= slowest]
        for test in sorted(untried, key=lambda test: self.rank(mutant, test)):
            outcome = self.attempt(mutant, test)
            if outcome != SURVIVING:
                self.catches[mutant.file, mutant.function][test.name] += 1
                memory.failed[mutant.name], memory.last_catcher[mutant.name] = (outcome, test.fingerprint), test.name
                del memory.passed[mutant.name]
                return outcome
            passed.append(test.fingerprint)
        return SURVIVING

    def cost(self, test: Test) -> float:
        return self.memory.seconds[test.fingerprint]

    def rank(self, mutant: Mutant, test: Test) -> float:
        """Cheapest first, but a test that caught a mutant of the same function is likely to catch this one."""
        if self.memory.last_catcher.get(mutant.name) == test.name:
            return 0
        return self.cost(test) / (1 + 10 * self.catches[mutant.file, mutant.function][test.name])

    def attempt(self, mutant: Mutant, test: Test) -> str:
        if mutant.function in RUN_ONCE:
            self.worker.stop()
        answer = self.worker.run(mutant.number, test, most_seconds=2 + 5 * self.cost(test))
        if mutant.function in RUN_ONCE:
            self.worker.stop()
        if answer.passed:
            return SURVIVING
        # The mutant gets the blame only if the same process passes without it.
        if self.worker.process and not self.worker.run(0, test, most_seconds=120).passed:
            sys.exit(f"This mutant left the process broken, so add its function to RUN_ONCE: {mutant.name}")
        return TIMED_OUT if answer.timed_out else CAUGHT


def prepare(mutants: list[Mutant]) -> Memory:
    """Builds the worker if it is outdated, and forgets what a change of the sources may have made untrue."""
    saved = WORK / "memory.json"
    memory = Memory(**json.loads(saved.read_text())) if saved.exists() else Memory()
    sources = fingerprint(*read_sources(CORE).values(), *(mutant.name.encode() for mutant in mutants))
    if memory.sources != sources:
        memory = Memory(sources, last_catcher=memory.last_catcher)
    tests = fingerprint(*test_files(CORE).values())
    if memory.built_tests != tests:
        build(CORE, WORK, mutants, memory.left_out)
        memory.built_tests = tests
    return memory


def report(outcomes: dict[Mutant, str]) -> bool:
    lines = (HERE / "harmless.txt").read_text().splitlines()
    harmless = {line for line in lines if line and not line.startswith("#")}
    open_names = {mutant.name for mutant, outcome in outcomes.items() if outcome in (SURVIVING, NOT_RUN)}
    complaints = [f"listed as harmless, but no survivor: {name}" for name in sorted(harmless - open_names)]
    counts: Counter[tuple[str, str]] = Counter()
    for mutant, outcome in outcomes.items():
        if mutant.name in open_names - harmless:
            complaints.append(f"{outcome}, line {mutant.line}: {mutant.name}")
        counts[mutant.part, "listed"] += 1
        counts[mutant.part, EXPLAINED if outcome == SURVIVING and mutant.name in harmless else outcome] += 1
    columns = ["listed", UNVIABLE, NOT_RUN, CAUGHT, TIMED_OUT, EXPLAINED, SURVIVING]
    rows = [["", *columns], *([part, *(counts[part, column] for column in columns)] for part in PARTS)]
    print(*complaints, *("".join(f"{cell:>11}" for cell in row) for row in rows), sep="\n")
    return not complaints


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slowest", type=float, default=math.inf, metavar="SECONDS", help="leave out slower tests")
    slowest = parser.parse_args().slowest
    WORK.mkdir(parents=True, exist_ok=True)
    mutants = list_mutants(ROOT)
    memory = prepare(mutants)
    try:
        run = Run(memory, list_tests(CORE))
        outcomes = {mutant: run.outcome(mutant, slowest) for mutant in mutants}
        run.worker.stop()
    finally:
        (WORK / "memory.json").write_text(json.dumps(asdict(memory)))
    return 0 if report(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
