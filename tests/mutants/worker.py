"""Talks to the program that holds the mutants, and limits its time and memory."""

import math
import os
import resource
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from suite import Test

MEMORY_BYTES = 1 << 30
ENVIRONMENT = {
    "PROPTEST_CASES": "15",
    "PROPTEST_MAX_SHRINK_ITERS": "0",
    "PROPTEST_DISABLE_FAILURE_PERSISTENCE": "1",
    "RUST_BACKTRACE": "0",
}


@dataclass(frozen=True)
class Answer:
    passed: bool
    timed_out: bool
    seconds: float
    reached: list[int]


class Worker:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        environment = os.environ | ENVIRONMENT
        with (self.work / "worker.log").open("wb") as log:
            pipe = subprocess.PIPE
            process = subprocess.Popen(self.work / "worker", stdin=pipe, stdout=pipe, stderr=log, env=environment)
        resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        return process

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            with suppress(BrokenPipeError):
                self.process.communicate()
        self.process = None

    def run(self, mutant: int, test: Test, most_seconds: float) -> Answer:
        """Times are processor time, so a busy machine cannot make a mutant look caught."""
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        before = processor_seconds(process.pid)
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (math.ceil(before + most_seconds), resource.RLIM_INFINITY))
        process.stdin.write(b"%d %d\n%s" % (mutant, len(test.request), test.request))
        process.stdin.flush()
        if words := process.stdout.readline().split():
            return Answer(words[0] == b"pass", False, processor_seconds(process.pid) - before, [*map(int, words[1:])])
        timed_out = process.wait() == -signal.SIGXCPU
        self.stop()
        return Answer(False, timed_out, most_seconds, [])


def processor_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
