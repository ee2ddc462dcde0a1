"""Checks the links of a generated static site with `sitemend scan` and with lychee, and compares findings and times.

Usage: compare.py PATH_TO_SITEMEND [PAGES] [RUNS]

lychee is installed from conda-forge. It reads the files directly, which is its fastest way.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

LYCHEE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sitemend" / "lychee"
WORDS = ["harbor", "maple", "violet", "cedar", "meadow", "amber", "willow", "garden", "river", "stone", "orchard"]
SECTIONS, PARTS, FAULTS_OF_A_KIND = 20, 6, 10


def address(page: int) -> str:
    return f"/section-{page % SECTIONS}/page-{page}.html"


def generate(public: Path, pages: int) -> set[str]:
    """Each page has about 9 KB, 47 links and two assets. Returns the addresses that were broken on purpose."""
    chance = random.Random(7)
    faults = {}
    for number, page in enumerate(chance.sample(range(pages), 3 * FAULTS_OF_A_KIND)):
        kinds = [f"/lost/{number}.html", f"{address(number)}#lost-{number}", f"/images/lost-{number}.png"]
        faults[page] = kinds[number % 3]
    menu = "".join(f'<li><a href="{address(page)}">Section {page}</a></li>' for page in range(SECTIONS))
    for page in range(pages):
        body = ""
        for part in range(PARTS):
            others = [address(chance.randrange(pages)) for _ in range(3)]
            links = [others[0], f"..{others[1]}", f"{others[2]}#part-{part}", f"#part-{(part + 1) % PARTS}"]
            prose = (
                f'{" ".join(chance.choices(WORDS, k=36))} <a href="{link}">{chance.choice(WORDS)}</a>' for link in links
            )
            body += f'<section class="part"><h2 id="part-{part}">Part {part}</h2><p>{" ".join(prose)}</p></section>\n'
        if fault := faults.get(page):
            body += f'<img src="{fault}" alt="">' if fault.endswith(".png") else f'<a href="{fault}">See {page}</a>'
        file = public / address(page)[1:]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            f'<!doctype html><html lang="en"><head><title>Page {page}</title><link rel="stylesheet" href="/site.css">'
            f'</head><body><nav><a href="/index.html"><img src="/logo.svg" alt="Home"></a><ul>{menu}</ul></nav>'
            f'<main><h1>Page {page}</h1>{body}</main><footer><a href="{address((page - 1) % pages)}">Previous</a> '
            f'<a href="{address((page + 1) % pages)}">Next</a></footer></body></html>'
        )
    (public / "index.html").write_text(f"<!doctype html><title>Home</title><ul>{menu}</ul>")
    (public / "site.css").write_text("body { max-width: 40em; margin: auto }")
    (public / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    return set(faults.values())


def timed(command: list[str]) -> tuple[float, str]:
    started = time.monotonic()
    output = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=False).stdout
    return time.monotonic() - started, output


def with_sitemend(binary: str, site: Path, home: Path) -> tuple[float, set[str]]:
    seconds, output = timed([binary, "scan", str(site), "--home", str(home), "--json"])
    return seconds, {finding["target"] for finding in json.loads(output)["findings"]}


def with_lychee(public: Path) -> tuple[float, set[str]]:
    flags = ["--offline", "--include-fragments", "--no-progress", "--format", "json", "--root-dir", str(public)]
    seconds, output = timed([str(LYCHEE / "bin" / "lychee"), *flags, str(public)])
    urls = [urlsplit(error["url"]) for errors in json.loads(output)["error_map"].values() for error in errors]
    return seconds, {url.path.removeprefix(str(public)) + (f"#{url.fragment}" if url.fragment else "") for url in urls}


def main(binary: str, pages: str = "2000", runs: str = "5") -> None:
    if not LYCHEE.exists():
        subprocess.run([Path(__file__).resolve().parents[3] / "deploy/conda.sh", LYCHEE, "lychee=0.23"], check=True)
    times: dict[str, list[float]] = {"lychee": [], "sitemend, new home": [], "sitemend, used home": []}
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder).resolve() / "site"
        planted = generate(site / "public", int(pages))
        (site / "sitemend.toml").write_text('[site]\nstatic = "public"\n')
        # In turns, so that both meet the same load.
        for run in range(int(runs)):
            home = Path(folder) / f"home-{run}"
            results = [
                with_lychee(site / "public"),
                with_sitemend(binary, site, home),
                with_sitemend(binary, site, home),
            ]
            for name, (seconds, found) in zip(times, results):
                if found != planted:
                    sys.exit(f"{name} differs from what was planted: {sorted(found ^ planted)}")
                times[name].append(seconds)
    print(f"{pages} pages; every run found the {len(planted)} planted faults and nothing else")
    for name, measured in times.items():
        print(f"{name:22}{statistics.median(measured):6.2f} s median {max(measured):6.2f} s slowest")


if __name__ == "__main__":
    main(*sys.argv[1:])
