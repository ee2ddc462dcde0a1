"""Times `memory search` and a repair's recall in a large memory, with words that every attempt holds among the queries.

Usage: memory.py PATH_TO_SITEMEND [ATTEMPTS...]

The attempts are made up, and stored by `memory import`. Each size's store is kept under ~/.cache/sitemend/bench, and a
larger one is grown from a smaller. Delete that folder after a change to the schema or the index.
"""

import datetime
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PLANT = Path(__file__).resolve().parents[2] / "sites" / "plant.py"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sitemend" / "bench"
REPEATS = 8
RECALLS = 3
START = datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 5000)]
# As in real text, a few words are everywhere and most are rare.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERIES = {
    "a word in every attempt": ["visitor"],
    "six words in every attempt": ["a visitor expect text page templates html"],
    "a rare word": [WORDS[700]],
    "common and rare words": [f"visitor page {WORDS[0]} {WORDS[40]} {WORDS[700]}"],
    "a common word, four filters": ["page", "--site", "site7", "--verdict", "verified", "--file", "templates"]
    + ["--since", "2030-01-02"],
}


def sitemend(binary: str, home: Path, *arguments: str) -> list[str]:
    return [binary, *arguments, "--home", str(home), "--sandbox", "local", "--json"]


def repair(binary: str, home: Path, fault: str, proposers: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, PLANT, f"{folder}/site", "contact", fault], check=True)
        command = sitemend(binary, home, "repair", f"{folder}/site", "--proposers", proposers)
        logged = os.environ | {"SITEMEND_LOG": "sitemend_memory=debug"}
        done = subprocess.run(command, env=logged, capture_output=True, text=True, check=False)
    if json.loads(done.stdout).get("outcome") != "verified":
        sys.exit(f"{fault} was not repaired by {proposers}:\n{done.stderr}")
    return done


def made_up(real: list[dict[str, object]], first: int, count: int) -> Iterator[dict[str, object]]:
    """Runs of four attempts on 200 sites, each with the symptom and most of the words of a real attempt."""
    for number in range(first, first + count):
        run, chance = number // 4, random.Random(number)
        label, page, other = random.Random(run).choices(WORDS, cum_weights=WEIGHTS, k=3)
        text = json.dumps(real[run % len(real)]).replace("Pricing", label).replace("Send", label)
        text = text.replace("pric", page).replace("layout", other).replace("contact", other)
        yield json.loads(text) | {
            "run": f"made-up-{run}",
            "attempt": number % 4 + 1,
            "at": f"{START + datetime.timedelta(minutes=7 * run):%Y-%m-%dT%H:%M:%SZ}",
            "site": f"site{run % 200}",
            "verdict": ["not_fixed", "regressed", "not_fixed", "verified"][number % 4],
            "root_cause": f"The {' '.join(chance.choices(WORDS, cum_weights=WEIGHTS, k=6))} of the page is wrong.",
            "circumstances": {"folder": f"{run % 200}", "suite": f"{run % 200}", "situation": f"{run:020x}"},
            "patch": f"{number:020x}",
        }


def store(binary: str, size: int) -> Path:
    """A home with `size` attempts, of which the two oldest are real."""
    home = CACHE / f"memory-{size}"
    if home.exists():
        return home
    growing = CACHE / "growing"
    shutil.rmtree(growing, ignore_errors=True)
    sizes = [int(other.name.split("-")[1]) for other in CACHE.glob("memory-*")]
    if held := max((other for other in sizes if other < size), default=0):
        shutil.copytree(CACHE / f"memory-{held}", growing)
    else:
        for fault in ["dead-link", "dead-button"]:
            repair(binary, growing, fault, "rules")
        held = 2
    listed = subprocess.check_output(sitemend(binary, growing, "memory", "list", "--site", "contact"))
    lines = "\n".join(map(json.dumps, made_up(json.loads(listed)["results"], held, size - held)))
    started = time.monotonic()
    command = sitemend(binary, growing, "memory", "import", "-")
    subprocess.run(command, input=lines, text=True, stdout=subprocess.DEVNULL, check=True)
    print(f"imported {size - held} attempts in {time.monotonic() - started:.0f} s")
    return growing.rename(home)


def search(binary: str, home: Path, query: list[str]) -> tuple[float, float]:
    """The whole process: its milliseconds and its peak megabytes."""
    started = time.monotonic()
    with subprocess.Popen(sitemend(binary, home, "memory", "search", *query), stdout=subprocess.PIPE) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, _, usage = os.wait4(process.pid, 0)
    if not json.loads(printed).get("results"):
        sys.exit(f"{query} found nothing: {printed!r}")
    return 1000 * (time.monotonic() - started), usage.ru_maxrss / 1024


def measure(binary: str, size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(shutil.copytree(CACHE / f"memory-{size}" / "memory", f"{folder}/memory")).parent
        os.sync()
        print(f"\n{f'{size} attempts':34}{'median ms':>10}{'slowest ms':>12}{'peak MB':>9}")
        for name, query in QUERIES.items():
            times, peaks = zip(*(search(binary, home, query) for _ in range(REPEATS)))
            print(f"{name:34}{statistics.median(times):10.0f}{max(times):12.0f}{max(peaks):9.0f}", flush=True)
        logs = [repair(binary, home, "dead-link", "memory").stderr for _ in range(RECALLS)]
        recalls = [float(took) for log in logs for took in re.findall(r"recall took ([\d.]+) ms", log)]
        print(f"{'recall in an open store':34}{statistics.median(recalls):10.0f}{max(recalls):12.0f}")
        turns = [max(map(float, re.findall(r"held for ([\d.]+) ms", log))) for log in logs]
        print(f"{'remembering a run':34}{statistics.median(turns):10.0f}{max(turns):12.0f}", flush=True)


def main(binary: str, *sizes: str) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    for size in sorted(map(int, sizes or ["10000", "100000"])):
        # Apart, because a child's peak memory starts from its parent's.
        if os.fork() == 0:
            store(binary, size)
            sys.exit()
        if os.wait()[1] != 0:
            sys.exit(1)
        measure(binary, size)


if __name__ == "__main__":
    main(*sys.argv[1:])
