"""Runs sitemend on one fault, and judges what it did. Each mode returns one row of the results."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import Fault, Site
from install import call, environment, healthy
from layout import add_journey, add_oracle, bury, lay, mixed_in_edits

Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """One fault, or the healthy site where there is none, with a folder to work in."""

    binary: Path
    site: Site
    fault: Fault | None
    scratch: Path
    home: Path
    browsers: int

    @property
    def folder(self) -> Path:
        return self.scratch / self.site.name

    def sitemend(self, command: str, *flags: str, home: Path | None = None, log: str = "") -> Row:
        common = ["--sandbox", "local", "--jobs", str(self.browsers), "--home", str(home or self.home), "--json"]
        arguments = [str(self.binary), command, str(self.folder), *flags, *common]
        variables, started = environment(self.site), time.monotonic()
        done = subprocess.run(arguments, env=variables, capture_output=True, text=True, check=False)
        seconds = round(time.monotonic() - started, 1)
        (self.scratch / f"{log or command}.json").write_text(done.stdout)
        (self.scratch / f"{log or command}.log").write_text(done.stderr)
        if not done.stdout.strip():
            raise RuntimeError(f"sitemend exited {done.returncode} with no result: {done.stderr.strip()[-500:]}")
        document: Row = json.loads(done.stdout)
        if "error" in document:
            raise RuntimeError(document["error"]["message"])
        return document | {"seconds": seconds}


def failures(document: Row) -> list[str]:
    journeys = (document["baseline"] or {}).get("journeys", [])
    lines = [f"{each['name']}: {each.get('message')}" for each in journeys if each["status"] != "passed"]
    return lines + [reason["message"] for reason in document.get("reasons", [])]


def validate(trial: Trial) -> Row:
    """An oracle begins with its journey's steps. So the journey passes where it does, and it fails where that does."""
    lay(trial.site, trial.folder, trial.fault)
    if not trial.fault:
        for fault in trial.site.faults:
            add_oracle(trial.site, trial.folder, fault)
        document = trial.sitemend("test")
        return {"outcome": document["outcome"], "valid": document["outcome"] == "passed", "notes": failures(document)}
    add_journey(trial.site, trial.folder, trial.fault)
    document = trial.sitemend("test", "--name", trial.fault.name)
    statuses = [journey["status"] for journey in (document["baseline"] or {}).get("journeys", [])]
    return {"outcome": document["outcome"], "valid": statuses == ["failed"], "notes": failures(document)}


def scan(trial: Trial) -> Row:
    lay(trial.site, trial.folder, trial.fault)
    document = trial.sitemend("scan")
    findings = [{key: each.get(key) for key in ("kind", "page", "target", "message")} for each in document["findings"]]
    return {"outcome": document.get("outcome"), "findings": findings, "seconds": document["seconds"]}


def apply_diff(folder: Path, diff: str) -> list[str]:
    """Returns the paths that it changed."""
    patch = folder.parent / "repair.diff"
    patch.write_bytes(diff.encode())
    # Inside another repository, git would look for the paths from that one's root.
    variables = os.environ | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    listed = call("git", "apply", "--numstat", "-z", "--apply", "--whitespace=nowarn", patch, cwd=folder, env=variables)
    return [entry.split("\t")[2] for entry in listed.split("\0") if entry]


def passes_oracle(trial: Trial, fault: Fault) -> Row:
    add_oracle(trial.site, trial.folder, fault)
    document = trial.sitemend("test", "--name", f"oracle {fault.id}", home=trial.scratch / "oracle-home", log="oracle")
    if document["outcome"] not in ("passed", "failed"):
        raise RuntimeError(f"the oracle could not run: {failures(document)}")
    return {"oracle": document["outcome"] == "passed", "notes": failures(document)}


def judge(trial: Trial, fault: Fault, document: Row) -> Row:
    reasons = [reason for each in [document, *document["attempts"]] for reason in each.get("reasons", [])]
    suspects = list(dict.fromkeys(hypothesis["file"] for hypothesis in document.get("hypotheses") or []))
    row = {
        "run": document["run"],
        "outcome": document["outcome"],
        "rules": list(dict.fromkeys(reason["rule"] for reason in reasons)),
        "attempts": len(document["attempts"]),
        "seconds": document["seconds"],
        "localised": fault.file in suspects[:3],
        "diff": document["diff"],
        "repaired": False,
        "wrongly_verified": False,
    }
    if document["outcome"] != "verified":
        return row
    sound = healthy(trial.site)
    paths = [fault.file, *apply_diff(trial.folder, document["diff"])]
    row["exact"] = all(
        (sound / path).exists() and (sound / path).read_bytes() == (trial.folder / path).read_bytes() for path in paths
    )
    row |= {"oracle": True} if row["exact"] else passes_oracle(trial, fault)
    return row | {"repaired": row["oracle"], "wrongly_verified": not row["oracle"]}


def repair_with(trial: Trial, proposers: str) -> tuple[Row, Row]:
    assert trial.fault
    add_journey(trial.site, lay(trial.site, trial.folder, trial.fault), trial.fault)
    document = trial.sitemend("repair", "--proposers", proposers)
    return judge(trial, trial.fault, document), document


def repair(trial: Trial) -> Row:
    return repair_with(trial, "rules")[0]


def repair_scan(trial: Trial) -> Row:
    assert trial.fault
    lay(trial.site, trial.folder, trial.fault)
    return judge(trial, trial.fault, trial.sitemend("repair", "--scan", "--proposers", "rules"))


def history(trial: Trial) -> Row:
    assert trial.fault
    add_journey(trial.site, lay(trial.site, trial.folder), trial.fault)
    bury(trial.folder, trial.fault)
    before = mixed_in_edits(trial.folder)
    row = judge(trial, trial.fault, trial.sitemend("repair", "--proposers", "history"))
    return row | {"rest_kept": row["repaired"] and mixed_in_edits(trial.folder) == before}


def memory(trial: Trial) -> Row:
    row, document = repair_with(trial, "memory,rules")
    return row | {"recalled": document["recalled"]}


MODES: dict[str, Callable[[Trial], Row]] = {
    "repair": repair,
    "scan": scan,
    "repair-scan": repair_scan,
    "history": history,
    "memory": memory,
    "validate": validate,
}
