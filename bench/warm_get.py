#!/usr/bin/env python3
"""Times a warm look-up from the installed Python package, beside the C++ library's."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import blindfetch
from programs import BUILT, Figures, serving


def measure(programs: Path, address: str, keys: list[str]) -> Figures:
    """The two clients take turns, so that noise falls on both alike."""
    seconds: dict[str, list[float]] = {"cpp": [], "python": []}
    pipe = subprocess.PIPE
    with (
        blindfetch.Client(address, no_cache=True) as client,
        subprocess.Popen(
            [programs / "warm-get", address], stdin=pipe, stdout=pipe, text=True
        ) as cpp,
    ):
        assert cpp.stdin and cpp.stdout
        for key in keys:
            print(key, file=cpp.stdin, flush=True)
            seconds["cpp"].append(float(cpp.stdout.readline()))
            start = time.perf_counter()
            records = client.get(key)
            seconds["python"].append(time.perf_counter() - start)
            if records != [{"key": key, "value": f"the value of {key}"}]:
                raise SystemExit(f"{key} is wrong")
    return {
        name: {"first_ms": 1000 * all[0], "warm_ms": 1000 * statistics.median(all[1:])}
        for name, all in seconds.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--lookups", type=int, default=500)
    parser.add_argument("--programs", type=Path, default=BUILT)
    options = parser.parse_args()
    if not 2 <= options.lookups <= options.rows:
        parser.error("--lookups must be from 2 to --rows")
    keys = [f"key{row}" for row in range(options.rows)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        table.write_text("key,value\n" + "".join(f"{key},the value of {key}\n" for key in keys))
        with serving(options.programs, table, "--scheme", "lwe") as served:
            print(json.dumps(measure(options.programs, served.address, keys[: options.lookups])))


if __name__ == "__main__":
    main()
