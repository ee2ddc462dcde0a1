"""Times sitemend beside Playwright: the same browser, site, 30 journeys and workers; whole processes, interleaved."""

import tempfile
from pathlib import Path

from suite import (
    argument_parser,
    comparison_row,
    measure,
    playwright_python,
    playwright_version,
    sitemend_test,
    write_site,
)

JOURNEYS = 30


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    python = playwright_python()
    version = playwright_version(python)
    print(f"| Workers | sitemend | Playwright {version} | Ratio of medians |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        site = write_site(Path(scratch), JOURNEYS)
        for workers in (1, 2):
            ours = sitemend_test(given.sitemend, site, Path(scratch) / "home", given.browser, workers)
            theirs = [
                python,
                str(Path(__file__).with_name("with_playwright.py")),
                given.browser,
                str(JOURNEYS),
                str(workers),
            ]
            rounds = [(measure(ours).seconds, measure(theirs).seconds) for _ in range(given.rounds)]
            print(comparison_row(workers, rounds), flush=True)


if __name__ == "__main__":
    main()
