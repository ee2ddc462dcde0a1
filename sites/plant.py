"""Copies a sample site and its journeys into a new folder, and plants faults in the copy.

Usage: plant.py FOLDER SITE [FAULT...]
For example: plant.py /tmp/demo contact dead-button
SITE may also be the absolute path of a folder that holds `site` and `faults`.
"""

import json
import shutil
import sys
from pathlib import Path

SITES = Path(__file__).resolve().parent


def plant(folder: Path, site: str, faults: list[str]) -> None:
    if Path(site).is_absolute():
        shutil.copytree(Path(site) / "site", folder)
        faults_folder = Path(site) / "faults"
    else:
        shutil.copytree(SITES / site, folder)
        shutil.copytree(SITES.parent / "acceptance" / site, folder / "acceptance")
        settings = folder / "sitemend.toml"
        settings.write_text(settings.read_text().replace(f"../../acceptance/{site}", "acceptance"))
        faults_folder = SITES / f"{site}-faults"
    for fault in faults:
        break_with(faults_folder / f"{fault}.json", folder)


def break_with(fault: Path, folder: Path) -> None:
    for edit in json.loads(fault.read_text())["edits"]:
        file = folder / edit["file"]
        text = file.read_text()
        if text.count(edit["find"]) != 1:
            sys.exit(f"{fault.stem}: {edit['find']!r} is not in {edit['file']} exactly once")
        file.write_text(text.replace(edit["find"], edit["replace"]))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    plant(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
