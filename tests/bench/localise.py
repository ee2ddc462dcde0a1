"""Times the ranking of suspects on a site of 10,000 files: from the baseline's result to the first suspect."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SITES = Path(__file__).resolve().parents[2] / "sites"
sys.path.insert(0, str(SITES))
from plant import plant

FILES = 10_000
ROUNDS = 3


def filler(number: int) -> tuple[str, str]:
    if number % 2:
        rows = "".join(f'<li><a class="row" href="/area{number}/{row}">Row {row}</a></li>\n' for row in range(20))
        return f"areas/{number % 100}/page{number}.html", f"<h1>{{{{ title }}}}</h1>\n<ul>\n{rows}</ul>\n"
    body = "".join(f"def step{number}_{row}(items):\n    return sorted(items)[:{row}]\n\n\n" for row in range(20))
    return f"areas/{number % 100}/code{number}.py", f'@app.get("/area{number}")\n{body}'


def seconds_to_locate(binary: str, site: Path) -> tuple[float, str]:
    flags = ["--sandbox", "local", "--home", str(site.parent / "home"), "--proposers", "rules", "--max-time", "1"]
    with subprocess.Popen([binary, "repair", site, *flags], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as run:
        assert run.stderr
        previous = time.monotonic()
        for line in run.stderr:
            if "suspects" in line:
                taken = time.monotonic() - previous
                run.terminate()
                return taken, line.split()[1]
            previous = time.monotonic()
    raise RuntimeError("no suspect was named")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "site"
        plant(site, "contact", ["dead-link"])
        for path, text in map(filler, range(FILES)):
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_text(text)
        for _ in range(ROUNDS):
            print("{:.2f} s; first suspect {}".format(*seconds_to_locate(sys.argv[1], site)))
