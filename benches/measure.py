"""Runs a command, and reads from the kernel what it and its children cost."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

# A figure is the median of this many runs.
ROUNDS = int(os.environ.get("ROUNDS", "3"))


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    output: bytes


def measure(*command: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{command} ended with status {process.returncode}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, kilobytes / 1024, output)
