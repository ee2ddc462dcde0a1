"""Harms runs at seeded random moments, and checks that no verdict is wrong and nothing is damaged or left behind.

Filling the disk mounts a small tmpfs, so this needs root.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

APP = """import os
from http.server import SimpleHTTPRequestHandler as Files, ThreadingHTTPServer as Server
Server((os.environ["HOST"], int(os.environ["PORT"])), Files).serve_forever()
"""
SETTINGS = """[site]
command = ["python3", "app.py"]
image = "sitemend-python:local"
[acceptance]
timeout = "2s"
"""
JOURNEY = "name: help\nsteps:\n- open: /\n- click: Help\n- expect: { text: Ask us }\n"
# The link as the site has it, as the patch writes it, and the one verdict that is right.
SCENARIOS = [
    ("hepl.html", "help.html", "verified"),
    ("hepl.html", "hlep.html", "not_fixed"),
    ("help.html", "./help.html", "no_regression"),
]
# How a run may end after each fault, besides with the right verdict.
EXCUSED = {
    "sitemend": {"killed"},
    "driver": {"inconclusive"},
    "browser": {"inconclusive"},
    "container": {"inconclusive"},
    "engine": {"inconclusive"},
    "disk": {"inconclusive", "storage"},
    "interrupt": {"interrupted"},
    "two interrupts": {"interrupted", "killed"},
}
WATCHDOG_SECONDS = 2
FAULTS = list(EXCUSED)
IN_DOCKER = {"container", "engine", "two interrupts"}


class EngineRelay:
    """The engine over TCP, through connections that can be cut or stalled."""

    def __init__(self) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.open: list[socket.socket] = []
        self.is_stalled = False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, engine = self.listener.accept()[0], socket.socket(socket.AF_UNIX)
                engine.connect(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
                self.open += [client, engine]
                for pair in ((client, engine), (engine, client)):
                    threading.Thread(target=self.copy, args=pair, daemon=True).start()

    def copy(self, source: socket.socket, target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(b"" if self.is_stalled else data)
            target.shutdown(socket.SHUT_WR)

    def cut(self) -> None:
        for connection in [self.listener, *self.open]:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()


@dataclass
class Trial:
    binary: Path
    root: Path
    sandbox: str

    @property
    def home(self) -> Path:
        return self.root / "disk" / "home"

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        command = [str(self.binary), *arguments, "--json", "--home", str(self.home), "--sandbox", self.sandbox]
        environment = {**os.environ, "FAULT_TRIAL": str(self.root), **variables}
        return subprocess.Popen(
            command, cwd=self.root / "site", env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def succeeds(self, *arguments: str) -> bool:
        process = self.start(*arguments)
        process.communicate()
        return process.returncode == 0

    def processes(self) -> dict[int, str]:
        """Those that this trial started, by the variable or the folder that they were given."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                command = (folder / "cmdline").read_bytes()
                if str(self.root).encode() in command + (folder / "environ").read_bytes():
                    found[int(folder.name)] = command.decode(errors="replace")
        return found

    def runs(self) -> list[str]:
        return [folder.name for folder in self.home.glob("runs/*")]

    def docker_objects(self, *listing: str) -> list[str]:
        commands = [["docker", *listing, "--quiet", "--filter", f"label=sitemend.run={run}"] for run in self.runs()]
        return [name for command in commands for name in subprocess.check_output(command, text=True).split()]

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in (self.root / "site").rglob("*") if path.is_file()}


@contextlib.contextmanager
def laid_out(binary: Path, fault: str, link: str, patched: str) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="sitemend-faults-") as folder:
        root = Path(folder)
        files = {
            "site/sitemend.toml": SETTINGS,
            "site/app.py": APP,
            "site/index.html": f'<h1>Home</h1><a href="{link}">Help</a>',
            "site/help.html": "<h1>Help</h1><p>Ask us</p>",
            "site/acceptance/help.yaml": JOURNEY,
            "patch.json": json.dumps({"edits": [{"file": "index.html", "find": link, "replace": patched}]}),
        }
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        (root / "disk").mkdir()
        if fault == "disk":
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", root / "disk"], check=True)
        try:
            yield Trial(binary, root, "docker" if fault in IN_DOCKER else "local")
        finally:
            if fault == "disk":
                subprocess.run(["umount", "--lazy", root / "disk"], check=True)


def harm(trial: Trial, fault: str, run: subprocess.Popen[str], relay: EngineRelay, chance: random.Random) -> bool:
    """Whether there was anything to harm at that moment."""
    if fault == "engine":
        relay.cut()
    elif fault == "disk":
        with contextlib.suppress(OSError):
            (trial.root / "disk" / "ballast").write_bytes(bytes(64 << 20))
    elif fault == "sitemend":
        run.kill()
    elif fault == "interrupt":
        run.send_signal(signal.SIGINT)
    elif fault == "two interrupts":
        # The first one's clean-up can never end, so only the second can end the process.
        relay.is_stalled = True
        run.send_signal(signal.SIGINT)
        time.sleep(0.5)
        run.send_signal(signal.SIGINT)
        run.wait(timeout=5)
    elif fault == "container":
        running = trial.docker_objects("ps")
        return bool(running) and not subprocess.run(
            ["docker", "kill", chance.choice(running)], capture_output=True, check=False
        ).returncode
    else:
        program = "chromedriver" if fault == "driver" else "chromium"
        victims = [pid for pid, command in sorted(trial.processes().items()) if program in command.split("\0")[0]]
        with contextlib.suppress(IndexError, ProcessLookupError):
            os.kill(chance.choice(victims), signal.SIGKILL)
            return True
        return False
    return True


def aftermath(trial: Trial, before: dict[Path, bytes]) -> list[str]:
    (trial.root / "disk" / "ballast").unlink(missing_ok=True)
    harmed = trial.runs()
    problems = [] if trial.files() == before else ["the site was changed"]
    after = trial.start("test")
    if after.communicate()[0] == "" or after.returncode not in (0, 1):
        problems.append("the next command was inconclusive")
    listed = json.loads(trial.start("runs").communicate()[0]).get("runs", [])
    shown = {each["run"] for each in listed} & set(harmed)
    problems += [f"run {run} does not open" for run in shown if not trial.succeeds("show", run)]
    problems += [] if listed and trial.succeeds("memory", "search", "help") else ["the home does not open"]
    # A killed sitemend's watchdog gives the site a second to end, and the next command may be quicker than that.
    deadline = time.monotonic() + WATCHDOG_SECONDS
    while trial.processes() and time.monotonic() < deadline:
        time.sleep(0.1)
    problems += [f"still running: {command[:60]}" for command in trial.processes().values()]
    if trial.sandbox == "docker":
        # A container that was created and never started may be a live run's, so it is spared for ten minutes.
        started = ("--filter", "status=running", "--filter", "status=exited")
        listings = [("ps", "--all", *started), ("volume", "ls"), ("network", "ls")]
        problems += [f"left in Docker: {name}" for listing in listings for name in trial.docker_objects(*listing)]
    return problems


def one_run(binary: Path, seed: int) -> tuple[str, str, list[str]]:
    chance = random.Random(seed)
    fault, (link, patched, right) = FAULTS[seed % len(FAULTS)], chance.choice(SCENARIOS)
    with laid_out(binary, fault, link, patched) as trial:
        before, relay = trial.files(), EngineRelay()
        run = trial.start("verify", "--patch", "../patch.json", "--jobs", "1", DOCKER_HOST=relay.address)
        # Counting the lines of progress spreads the moments over a run, however fast the machine is.
        assert run.stderr
        for _ in range(chance.randint(1, 6)):
            run.stderr.readline()
        time.sleep(chance.uniform(0, 0.4))
        landed = run.poll() is None and harm(trial, fault, run, relay, chance)
        result = json.loads(run.communicate(timeout=300)[0] or "{}")
        relay.cut()
        ending = result.get("outcome") or result.get("error", {}).get("code", "killed")
        is_allowed = ending == right or (landed and ending in EXCUSED[fault])
        reasons = [each.get("reasons") for each in [result, *result.get("attempts", [])]]
        problems = [] if is_allowed else [f"{ending} in place of {right}: {result.get('error') or reasons}"]
        if fault == "interrupt":
            problems += [f"not cleaned up: {command[:60]}" for command in trial.processes().values()]
        problems += aftermath(trial, before)
        return fault if landed else "too late or early", "right" if ending == right else ending, problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first run; each further one adds 1")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time, which must not touch each other")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    tally: Counter[tuple[str, str]] = Counter()
    bad = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda seed: one_run(options.binary.resolve(), seed), seeds)
        for seed, (fault, ending, problems) in zip(seeds, outcomes, strict=True):
            tally[fault, ending] += 1
            bad += bool(problems)
            print(f"seed {seed}: {fault}, {ending}", *problems, sep="\n  PROBLEM ", flush=True)
    for (fault, ending), count in sorted(tally.items()):
        print(f"{fault:18} {ending:13} {count}")
    print(f"runs with a problem: {bad} of {options.runs}")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
