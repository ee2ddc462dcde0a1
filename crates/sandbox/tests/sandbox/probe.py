"""Reports what a process in the sandbox is allowed to do."""

import json
import os
import signal
from pathlib import Path


def may_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return False
    return True


def count_children(most: int) -> int:
    for count in range(most):
        try:
            if os.fork() == 0:
                signal.pause()
        except BlockingIOError:
            return count
    return most


def cpu_quota() -> int:
    files = [Path("/sys/fs/cgroup", name) for name in ("cpu.max", "cpu/cpu.cfs_quota_us")]
    return int(next(file for file in files if file.exists()).read_text().split()[0])


status = {line.split(":")[0]: line.split()[-1] for line in Path("/proc/self/status").read_text().splitlines()}
flags = Path("/sys/class/net").glob("*/flags")
report = {
    "user": os.getuid(),
    "capabilities": int(status["CapEff"], 16) | int(status["CapBnd"], 16),
    "no_new_privileges": status["NoNewPrivs"] == "1",
    "root_is_read_only": bool(os.statvfs("/").f_flag & os.ST_RDONLY),
    "writable": [path for path in (".", "/tmp", "/", "/var/tmp", "/etc/hosts") if os.access(path, os.W_OK)],
    "interfaces_up": [file.parent.name for file in flags if int(file.read_text(), 16) & 1],
    "may_signal_the_relay": may_signal(1),
    "cpu_quota": cpu_quota(),
    "children": count_children(50),
}
print(json.dumps(report))
