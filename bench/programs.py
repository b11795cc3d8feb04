"""Runs the real programs for the benchmarks that measure them whole."""

import os
import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BUILT = Path(__file__).parents[1] / "build/bin"

Figures = dict[str, object]


class Cost(NamedTuple):
    seconds: float
    usage: resource.struct_rusage

    @property
    def cpu_seconds(self) -> float:
        return self.usage.ru_utime + self.usage.ru_stime

    @property
    def written_bytes(self) -> int:
        return self.usage.ru_oublock * 512


class Served(NamedTuple):
    address: str
    pid: int


def timed(*command: str | Path) -> Cost:
    """Runs a command without its output. A failure ends the run."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[1]} failed")
    return Cost(time.monotonic() - start, usage)


@contextmanager
def serving(programs: Path, *arguments: str | Path) -> Iterator[Served]:
    """Runs a server on a free port of loopback."""
    with subprocess.Popen(
        [programs / "blindfetch-server", "serve", *arguments, "--listen", "127.0.0.1:0"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            line = process.stdout.readline() if process.stdout else ""
            if not line:
                raise SystemExit("the server did not start")
            yield Served(line.removeprefix("listening on ").strip(), process.pid)
        finally:
            process.terminate()
