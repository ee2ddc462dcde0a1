"""Lays a site into a folder: its source, a fault, journeys and a git history."""

import json
import shutil
from pathlib import Path

from corpus import Fault, Site
from install import call, healthy

COMMITS_SINCE_FAULT = 20
MIXED_IN = "tidied with the spring clean-up"
COMMENTS = {".py": "# {}", ".yml": "# {}", ".js": "// {}", ".jsx": "// {}", ".css": "/* {} */", ".php": "// {}"}


def lay(site: Site, folder: Path, fault: Fault | None = None) -> Path:
    """The site with no journey but its login."""
    shutil.copytree(healthy(site), folder, symlinks=True)
    if site.login:
        write_journey(folder, "login", "a user logs in", site.login)
    if fault:
        fault.plant(folder)
    return folder


def write_journey(folder: Path, file: str, name: str, steps: str) -> None:
    (folder / "acceptance").mkdir(exist_ok=True)
    (folder / "acceptance" / f"{file}.yaml").write_text(f"name: {json.dumps(name)}\nsteps:\n{steps}")


def steps_of(site: Site, fault: Fault) -> str:
    return ("- include: login.yaml\n" if site.login and fault.logged_in else "") + fault.journey


def add_journey(site: Site, folder: Path, fault: Fault) -> None:
    write_journey(folder, "journey", fault.name, steps_of(site, fault))


def add_oracle(site: Site, folder: Path, fault: Fault) -> None:
    write_journey(folder, f"oracle-{fault.id}", f"oracle {fault.id}", steps_of(site, fault) + fault.oracle)


def append_comment(file: Path, text: str) -> None:
    source = file.read_bytes()
    is_markup = file.suffix not in COMMENTS or source.rfind(b"?>") > source.rfind(b"<?php") >= 0
    comment = "" if file.suffix == ".json" else ("<!-- {} -->" if is_markup else COMMENTS[file.suffix]).format(text)
    file.write_bytes(source + f"\n{comment}\n".encode())


def bury(folder: Path, fault: Fault) -> None:
    """Commits the healthy site, then the fault among harmless edits, then 20 harmless commits."""

    def commit(message: str) -> None:
        call("git", "add", "--all", "--force", cwd=folder)
        author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
        call("git", *author, "commit", "--quiet", "--no-verify", "--message", message, cwd=folder)

    call("git", "init", "--quiet", "--initial-branch=main", cwd=folder)
    commit("Import the site")
    faulty = folder / fault.file
    fault.plant(folder)
    neighbours = [path for path in sorted(faulty.parent.glob(f"*{faulty.suffix}")) if path != faulty]
    for file in [faulty, *neighbours[:2], folder / "NOTES.md"]:
        file.touch()
        append_comment(file, MIXED_IN)
    commit("Spring clean-up")
    for number in range(COMMITS_SINCE_FAULT):
        append_comment(faulty if number % 7 == 3 else folder / "NOTES.md", f"note {number}")
        commit(f"Add note {number}")


def mixed_in_edits(folder: Path) -> list[str]:
    return call("git", "grep", "--count", "--fixed-strings", MIXED_IN, cwd=folder).splitlines()
