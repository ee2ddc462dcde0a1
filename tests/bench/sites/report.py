"""Turns rows of results into a table and totals."""

import re
from collections import Counter
from statistics import median

from modes import Row

HEALTHY = "healthy"
SCORES = {
    "validate": ["valid"],
    "scan": ["found"],
    "repair": ["repaired", "wrongly_verified", "localised"],
    "repair-scan": ["repaired", "wrongly_verified", "localised"],
    "history": ["repaired", "wrongly_verified", "rest_kept"],
    "memory": ["repaired", "wrongly_verified", "recalled_right"],
}


def identity(finding: Row) -> tuple[str, str]:
    """Leaves out what differs between two scans of one site: the page met first, ports, ids and tokens."""
    return finding["kind"], re.sub(r"[\w-]*\d[\w-]*|\b[A-Z]{4,}\b", "*", str(finding["target"]))


def scored(row: Row, rows: list[Row]) -> Row:
    """Adds the scores that depend on other rows."""
    if "findings" in row and row["fault"] != HEALTHY:
        own = next((each for each in rows if (each["site"], each["fault"]) == (row["site"], HEALTHY)), {})
        if "findings" not in own:
            return row | {"found": False, "notes": ["the healthy site was not scanned"]}
        known = {identity(finding) for finding in own["findings"]}
        new = [finding for finding in row["findings"] if identity(finding) not in known]
        return row | {"found": bool(new), "notes": [f"{each['kind']} {each['target']}" for each in new[:3]]}
    if "findings" in row:
        return row | {"notes": [f"{each['kind']} {each['target']} on {each['page']}" for each in row["findings"]]}
    if "recalled" in row and row["round"] == "warm":
        fixes = [each["run"] for each in rows if is_past_fix(each, row)]
        return row | ({"recalled_right": fixes[0] in row["recalled"][:3]} if fixes else {})
    return row


def is_past_fix(past: Row, row: Row) -> bool:
    return (past["site"], past["fault"], past["round"]) == (row["site"], row["fault"], "cold") and past.get("repaired")


def is_miss(mode: str, row: Row) -> bool:
    return row["outcome"] == "error" or row.get(SCORES[mode][0]) is False


def show(mode: str, row: Row) -> None:
    mark = "WRONG" if row.get("wrongly_verified") else "MISS" if is_miss(mode, row) else "ok"
    cells = [f"{mark:5}", f"{row['site'] + '/' + row['fault']:44}", f"{row['kind']:9}", f"{row['outcome']!s:13}"]
    cells += [f"{row['seconds']:6.1f} s"] if "seconds" in row else []
    cells += [f"{row['attempts']:2} tried"] if "attempts" in row else []
    cells += [row["round"], *(f"not {score}" for score in SCORES[mode][2:] if row.get(score) is False)]
    print(" ".join([*filter(None, cells), *row.get("rules", [])]).rstrip())
    for note in row.get("notes", []):
        print(f"        {' '.join(note.split())[:300]}")


def share(rows: list[Row], score: str) -> str:
    # Recall is judged only where there is a fix to recall. Any other score that is absent is a miss.
    counted = [row for row in rows if score in row] if score == "recalled_right" else rows
    hits = sum(bool(row.get(score)) for row in counted)
    return f"{score.replace('_', ' ')} {hits} of {len(counted)}" + (f" ({hits / len(counted):.0%})" if counted else "")


def totals(mode: str, rows: list[Row]) -> None:
    for name in dict.fromkeys(row["round"] for row in rows):
        faults = [row for row in rows if row["round"] == name and (row["fault"] != HEALTHY or mode == "validate")]
        for key in ("site", "kind"):
            print()
            for group in sorted({row[key] for row in faults}):
                members = [row for row in faults if row[key] == group]
                print(f"{group or HEALTHY:14} {', '.join(share(members, score) for score in SCORES[mode])}")
        print(f"\n{f'{mode} {name}'.strip()}: {', '.join(share(faults, score) for score in SCORES[mode])}")
        outcomes = Counter(row["outcome"] for row in faults)
        print("outcomes:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
        if seconds := [row["seconds"] for row in faults if "seconds" in row]:
            print(f"seconds: median {median(seconds):.1f}, total {sum(seconds):.0f}")
        if attempts := [row["attempts"] for row in faults if "attempts" in row]:
            print(f"candidates tried: median {median(attempts):g}, total {sum(attempts)}")
    if own := [len(row["findings"]) for row in rows if row["fault"] == HEALTHY and "findings" in row]:
        print(f"findings on healthy sites: {sum(own)}, on {sum(map(bool, own))} of {len(own)} sites")
