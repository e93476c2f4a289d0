"""The peak memory of a process. This imports nothing large, so that a measured process can use it."""

import subprocess
import sys
from pathlib import Path


def own_peak() -> int:
    """In bytes. getrusage would count the memory of the process that started this one."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def peak_of(code: str, *arguments: object) -> int:
    """Run code in a process of its own."""
    start = "import atexit, sys, memory\natexit.register(lambda: print(memory.own_peak()))\n"
    command = [sys.executable, "-c", start + code, *map(str, arguments)]
    return int(
        subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=Path(__file__).parent).stdout.split()[-1]
    )
