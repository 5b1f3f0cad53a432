"""A command's time and peak memory. It needs a system with ``wait4``."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    """What a process took, and what it printed."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def timed(command: list, **options) -> Cost:
    """Run a command, which must succeed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, **options)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read())
