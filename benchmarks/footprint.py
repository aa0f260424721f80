"""How soon `jaxrl --help` answers, and the peak memory of a run and of one ten times as long."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def jaxrl(*arguments):
    """The command's seconds and its peak resident memory in MB, on Linux."""
    command, began = [Path(sys.executable).with_name("jaxrl"), *arguments], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024


if __name__ == "__main__":
    print(f"jaxrl --help: {min(jaxrl('--help')[0] for _ in range(5)):.2f} s")
    for steps in ("5e5", "5e6"):
        with tempfile.TemporaryDirectory() as out:
            seconds, peak = jaxrl("train", "ppo", "cartpole", "--steps", steps, "--out", out)
        print(f"jaxrl train ppo cartpole --steps {steps}: {seconds:.0f} s, {peak:.0f} MB")
