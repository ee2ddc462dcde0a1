"""Times a rule repair of each fault of the sample site in Docker, and watches sitemend's own memory.

Usage: repair.py PATH_TO_SITEMEND [RUNS]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLANT = Path(__file__).resolve().parents[2] / "sites" / "plant.py"
FAULTS = ["dead-button", "dead-link", "wrong-endpoint"]


def peak_megabytes(process: int) -> float:
    """Of the process alone: the browser, its driver and the containers are not counted."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0)


def repair(binary: str, fault: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/result.json", "w+") as result:
        subprocess.run([sys.executable, PLANT, f"{folder}/site", "contact", fault], check=True)
        command = [binary, "repair", f"{folder}/site", "--home", f"{folder}/home", "--sandbox", "docker", "--json"]
        started, peak = time.monotonic(), 0.0
        process = subprocess.Popen(command, stdout=result, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
        seconds = time.monotonic() - started
        result.seek(0)
        if (outcome := json.load(result).get("outcome")) != "verified":
            sys.exit(f"{fault}: {outcome}")
        return seconds, peak


def main(binary: str, runs: str = "5") -> None:
    print(f"{'fault':16}{'median s':>10}{'slowest s':>11}{'peak MB':>9}")
    for fault in FAULTS:
        seconds, peaks = zip(*(repair(binary, fault) for _ in range(int(runs))))
        print(f"{fault:16}{statistics.median(seconds):10.1f}{max(seconds):11.1f}{max(peaks):9.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
