#!/usr/bin/env python3
"""Measures small updates of a large table that is being served, with the real programs."""

import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import BUILT, Figures, Served, serving, timed

Changes = dict[int, str | None]  # each changed row's source, or None if it is deleted

SERIAL_ROW = 0  # its source is the number of the last update


def key_of(row: int) -> str:
    return f"h{row}-{row * 0x9E3779 & 0xFFFFFF:06x}.example.org"


def write_table(path: Path, rows: Iterable[tuple[int, str | None]]) -> Path:
    with path.open("w") as file:
        file.write("domain,category,added,source\n")
        file.writelines(
            f"{key_of(row)},malware,2026-01-01,{source}\n" for row, source in rows if source
        )
    return path


class Server:
    """A server with its default options, and a client of it."""

    def __init__(self, programs: Path, served: Served) -> None:
        self.client = programs / "blindfetch"
        self.address, self.pid = served

    def get(self, row: int) -> tuple[str | None, int]:
        """Returns a row's source, and the bytes that the look-up moved. A failure ends the run."""
        options = ["--server", self.address, "--json", "--stats", "--no-cache", "--patience", "0"]
        got = subprocess.run(
            [self.client, "get", key_of(row), *options], capture_output=True, text=True
        )
        if got.returncode > 1:
            raise SystemExit(f"a look-up failed: {got.stderr}")
        records, stats = json.loads(got.stdout)["records"], json.loads(got.stderr)
        return records[0]["source"] if records else None, stats["bytes_up"] + stats["bytes_down"]

    def take_peak_memory(self) -> int:
        """Returns the most resident bytes since the last call."""
        folder = Path(f"/proc/{self.pid}")
        kibibytes = re.findall(r"VmHWM:\s+(\d+)", (folder / "status").read_text())[0]
        (folder / "clear_refs").write_text("5")
        return int(kibibytes) * 1024


def watch(server: Server, done: threading.Event, seen: dict[str | None, float]) -> int:
    """Notes when a look-up first returned each serial, and returns how many it made."""
    count = 0
    while not done.is_set():
        source, _ = server.get(SERIAL_ROW)
        seen.setdefault(source, time.monotonic())
        count += 1
    return count


def next_changes(options: argparse.Namespace, serial: int, earlier: Changes) -> Changes:
    """Of the rows that no update has changed, it deletes a tenth; about a fifth are new."""
    draw = random.Random(serial)
    changes: Changes = {SERIAL_ROW: str(serial)}
    while len(changes) < options.changes:
        row = draw.randrange(options.rows * 5 // 4)
        if row not in earlier and row not in changes:
            is_deleted = row < options.rows and draw.random() < 0.1
            changes[row] = None if is_deleted else f"update{serial}"
    return changes


def measure_deltas(
    options: argparse.Namespace, server: Server, database: Path, pending: Changes
) -> Figures:
    server.take_peak_memory()
    plain_bytes = max(server.get(row)[1] for row in range(5))
    plain_memory = server.take_peak_memory()
    costs, delays = [], []
    done, seen = threading.Event(), dict[str | None, float]()
    with ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch, server, done, seen)
        try:
            for serial in range(1, options.updates + 1):
                changes = next_changes(options, serial, pending)
                pending.update(changes)
                upserts = write_table(database.with_name("upserts.csv"), changes.items())
                deletes = database.with_name("deletes.txt")
                deletes.write_text("".join(f"{key_of(r)}\n" for r in changes if not changes[r]))
                files: list[str | Path] = ["--upsert", upserts, "--delete", deletes]
                costs.append(timed(options.server, "update", database, "--delta", *files))
                returned = time.monotonic()
                while str(serial) not in seen and not watcher.done():
                    time.sleep(0.01)
                delays.append(seen.get(str(serial), returned) - returned)
        finally:
            done.set()
        lookups = watcher.result()
    written = [cost.written_bytes for cost in costs]
    traffic = set()
    for row in [*list(pending)[:30], *range(1, 6), options.rows * 2]:
        source, moved = server.get(row)
        if source != pending.get(row, "feed" if row < options.rows else None):
            raise SystemExit(f"row {row} is wrong")
        traffic.add(moved)
    return {
        "pending_keys": len(pending),
        "update_s": {"first": costs[0].seconds, "most": max(cost.seconds for cost in costs)},
        "written_bytes": {"first": written[0], "most": max(written)},
        "visible_s": {"median": statistics.median(delays), "most": max(delays)},
        "lookups_meanwhile": lookups,
        "peak_rss_bytes": {"before": plain_memory, "meanwhile": server.take_peak_memory()},
        "lookup_bytes": {"before": plain_bytes, "pending": sorted(traffic)},
    }


def measure(options: argparse.Namespace, folder: Path) -> Figures:
    def build(name: str, changes: Changes) -> tuple[Path, float]:
        rows = range(options.rows * 5 // 4)
        table = write_table(
            folder / "table.csv",
            ((row, changes.get(row, "feed" if row < options.rows else None)) for row in rows),
        )
        return folder / name, timed(options.server, "build", table, "-o", folder / name).seconds

    def version(database: Path) -> str:
        shown = subprocess.check_output([options.server, "inspect", database, "--json"])
        return str(json.loads(shown)["version"])

    database, build_seconds = build("served.bfdb", {})
    figures: Figures = {"build_s": build_seconds, "file_bytes": database.stat().st_size}
    pending: Changes = {}
    with serving(options.programs, database) as served:
        figures |= measure_deltas(options, Server(options.programs, served), database, pending)
    figures["compact_s"] = timed(options.server, "compact", database).seconds
    if version(database) != version(build("fresh.bfdb", pending)[0]):
        raise SystemExit("the compacted version is not that of a fresh build")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000, help="each needs 400 B in $TMPDIR")
    parser.add_argument("--changes", type=int, default=1000, help="the rows of each update")
    parser.add_argument("--updates", type=int, default=30)
    parser.add_argument("--programs", type=Path, default=BUILT)
    options = parser.parse_args()
    if not 0 < options.changes * options.updates <= options.rows or options.updates < 1:
        parser.error("the updates must change at least one row, and at most as many as --rows")
    options.server = options.programs / "blindfetch-server"
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(options, Path(folder)), indent=2))


if __name__ == "__main__":
    main()
