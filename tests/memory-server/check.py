"""Uses a real SurrealDB server as a team's memory. Not part of CI: the server takes minutes to build.

Usage: check.py PATH_TO_SITEMEND
"""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sitemend" / "memory-server"
ROOT = ("root", "root-password")
MACHINES = 8
CHECK = "[site]\nname = 'quiz'\n[[acceptance.checks]]\ncommand = ['grep', '-q', '42', 'answer.txt']\n"


@dataclass(frozen=True)
class Machine:
    """A member of the team, with a home and a site of their own."""

    binary: Path
    folder: Path
    url: str
    user: tuple[str, str] = ROOT

    def run(self, *arguments: str) -> tuple[dict[str, Any], str]:
        site = self.folder / "site"
        site.mkdir(parents=True, exist_ok=True)
        (site / "sitemend.toml").write_text(CHECK)
        (site / "answer.txt").write_text("41\n")
        login = {"SITEMEND_MEMORY_USER": self.user[0], "SITEMEND_MEMORY_PASSWORD": self.user[1]}
        flags = ["--json", "--sandbox", "local", "--home", str(self.folder / "home"), "--memory", self.url]
        command = [str(self.binary), *arguments, *flags]
        done = subprocess.run(command, cwd=site, env=os.environ | login, capture_output=True, text=True, check=False)
        assert self.user[1] not in done.stdout + done.stderr, "the password was printed"
        return json.loads(done.stdout), done.stderr

    def verify(self, answer: int) -> tuple[dict[str, Any], str]:
        self.folder.mkdir(exist_ok=True)
        patch = self.folder / "patch.json"
        patch.write_text(json.dumps({"edits": [{"file": "answer.txt", "find": "41", "replace": str(answer)}]}))
        return self.run("verify", "--patch", str(patch))

    def attempts(self, *arguments: str) -> list[dict[str, Any]]:
        document = self.run("memory", *arguments)[0]
        assert "results" in document, document
        return list(document["results"])


def expect(what: str, holds: object, seen: object) -> None:
    if not holds:
        sys.exit(f"FAILED {what}: {seen}")
    print(f"ok     {what}", flush=True)


def build() -> Path:
    # The product's lock file keeps the server on the same versions of what they share.
    shutil.copy(HERE.parents[1] / "Cargo.lock", HERE)
    subprocess.run(["cargo", "build", "--manifest-path", HERE / "Cargo.toml", "--target-dir", TARGET], check=True)
    return TARGET / "debug" / "surreal"


def as_root(port: int, statement: str) -> None:
    headers = {"Authorization": f"Basic {base64.b64encode(':'.join(ROOT).encode()).decode()}"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/sql", statement.encode(), headers)
    request.add_header("Accept", "application/json")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert all(each["status"] == "OK" for each in json.load(reply))


def wait_for(port: int) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            return as_root(port, "RETURN 1")
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def share(first: Machine, port: int) -> None:
    team = [replace(first, folder=first.folder.with_name(f"machine-{number}")) for number in range(MACHINES)]
    with ThreadPoolExecutor(MACHINES) as pool:
        told = list(pool.map(Machine.verify, team, range(42, 42 + MACHINES)))
    warned = [log for _, log in told if "not remembered" in log]
    expect("eight processes at once fill an empty server", not warned, warned)
    listed = first.attempts("list")
    expect("and none of their attempts is lost", len(listed) == MACHINES, listed)
    found = first.attempts("search", "answer", "--verdict", "verified")
    expect("a search finds the one fix", [each["run"] for each in found] == [told[0][0]["run"]], found)

    as_root(port, "USE NS sitemend DB memory; DEFINE USER ada ON DATABASE PASSWORD 'ada-password' ROLES EDITOR")
    ada = replace(first, user=("ada", "ada-password"))
    repaired, log = ada.run("repair", "--proposers", "memory")
    is_replayed = repaired["outcome"] == "verified" and "not remembered" not in log
    expect("a user of the database replays another machine's fix", is_replayed, log)
    refused = ada.run("memory", "query", "DELETE attempt")[0]
    expect("a query cannot write", "error" in refused and len(ada.attempts("list")) == MACHINES + 1, refused)
    counted = ada.run("memory", "query", "SELECT count() FROM attempt GROUP ALL")[0]
    expect("a query reads", f'"count": {MACHINES + 1}' in json.dumps(counted), counted)

    export = str(first.folder / "export.jsonl")
    ada.run("memory", "export", export)
    forgotten = ada.run("memory", "forget", "--all")
    expect("forget empties it", not ada.attempts("list"), forgotten)
    imported = ada.run("memory", "import", export)
    expect("an export comes back whole", len(ada.attempts("search", "answer")) == MACHINES + 1, imported)

    judged, log = replace(first, user=("ada", "a-wrong-guess")).verify(42)
    expect("a wrong password costs a warning", judged["outcome"] == "verified" and "not remembered" in log, log)


def main(binary: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--bind", f"127.0.0.1:{port}", "--user", ROOT[0], "--pass", ROOT[1], "--no-banner", "--log", "error"]
        machine = Machine(Path(binary).resolve(), Path(folder) / "first", f"ws://127.0.0.1:{port}")
        with subprocess.Popen([build(), "start", *options, f"surrealkv://{folder}/store"]) as server:
            try:
                wait_for(port)
                share(machine, port)
            finally:
                server.kill()
        judged, log = machine.verify(42)
        expect("so does a server that is down", judged["outcome"] == "verified" and "not remembered" in log, log)


if __name__ == "__main__":
    main(*sys.argv[1:])
