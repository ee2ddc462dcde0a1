"""The museum's files. Run this module to create the data folder."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent
DATA = ROOT / "data"
COLUMNS = {
    "tickets": ["reference", "name", "email", "date", "slot", "adults", "children", "pence"],
    "subscribers": ["email", "frequency", "token"],
}


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def objects():
    return [item for item in read_csv(ROOT / "content" / "objects.csv") if item["status"] == "public"]


def rows(name):
    return read_csv(DATA / f"{name}.csv")


def write(name, records):
    with (DATA / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS[name])
        writer.writeheader()
        writer.writerows(records)


def add(name, record):
    with (DATA / f"{name}.csv").open("a", newline="", encoding="utf-8") as file:
        csv.DictWriter(file, COLUMNS[name]).writerow(record)


def log_message(message):
    with (DATA / "messages.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps({**message, "received": datetime.now(UTC).isoformat()}) + "\n")


if __name__ == "__main__":
    DATA.mkdir(exist_ok=True)
    party = ["TM-1001", "Ruth Ames", "ruth@example.org", "2031-06-14", "10:30", 6, 8, 7900]
    write("tickets", [dict(zip(COLUMNS["tickets"], party))])
    write("subscribers", [{"email": "owen@example.org", "frequency": "monthly", "token": "5f1c0de2a9b34e77"}])
    (DATA / "messages.jsonl").write_text('{"name": "Ida Bell", "email": "ida@example.org", "topic": "general", '
                                         '"message": "Are dogs allowed in the yard?"}\n')
