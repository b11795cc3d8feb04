#!/usr/bin/env python3
"""Measures what signing and hiding records add to a database, its build and a look-up."""

import argparse
import hashlib
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from programs import BUILT, Figures, serving, timed

Options = list[str | Path]

RECORD_BYTES = 256
SEVERAL_PARTIES = {"dpf", "goldberg", "cip", "hybrid", "raid", "chor"}


class Input(NamedTuple):
    options: Options
    key: Callable[[int], str]  # of a record, by its number
    records: int


def make_table(folder: Path, count: int) -> Input:
    def key(row: int) -> str:
        return f"+4179{row:07}"

    with (folder / "table.csv").open("w") as file:
        file.write("number,name,kind\n")
        file.writelines(f"{key(row)},Caller number {row},business\n" for row in range(count))
    return Input([folder / "table.csv"], key, count)


def make_hashes(folder: Path, count: int) -> Input:
    def key(row: int) -> str:
        return hashlib.sha1(str(row).encode()).hexdigest().upper()

    with (folder / "hashes.txt").open("w") as file:
        file.writelines(f"{key(row)}:{1 + row % 50}\n" for row in range(count))
    return Input([folder / "hashes.txt"], key, count)


def make_array(folder: Path, count: int) -> Input:
    draw = random.Random(1)
    with (folder / "array.bin").open("wb") as file:
        file.writelines(draw.randbytes(RECORD_BYTES) for _ in range(count))
    return Input([folder / "array.bin", "--record-size", str(RECORD_BYTES)], str, count)


MAKERS = {"table": make_table, "hashes": make_hashes, "array": make_array}


class Form(NamedTuple):
    """One way to publish an input: the options of `build`, of `serve` and of `get`."""

    build: Options
    serve: Options
    get: Options


def build(server: Path, given: Input, form: Form, database: Path) -> Figures:
    cost = timed(server, "build", *given.options, *form.build, "-o", database, "--force")
    shape = json.loads(subprocess.check_output([server, "inspect", database, "--json"]))
    return {
        "build_s": round(cost.seconds, 2),
        "build_cpu_s": round(cost.cpu_seconds, 2),
        "file_bytes": database.stat().st_size,
        "slot_size": shape["slot_size"],
        "served_bytes": shape["slot_size"] * shape["slot_count"],
    }


def look_up(
    options: argparse.Namespace, given: Input, forms: dict[Path, Form], scheme: str
) -> dict[str, Figures]:
    """Serves all the forms at once, and asks them in turn, so that noise falls on all alike."""
    commands: dict[str, Options] = {}
    with ExitStack() as servers:
        for database, form in forms.items():
            command = [options.programs / "blindfetch", "get", "--json", "--no-cache", *form.get]
            parties = [["--party", f"{i}/2", "--allow-swap"] for i in (1, 2)]
            for party in parties if scheme in SEVERAL_PARTIES else [[]]:
                serve = [database, "--scheme", scheme, "--no-cache", *form.serve, *party]
                served = servers.enter_context(serving(options.programs, *serve))
                command += ["--server", served.address]
            commands[database.stem] = [*command, "--scheme", scheme]
        figures: dict[str, Figures] = {}
        records = []
        for name, command in commands.items():
            got = subprocess.run([*command, given.key(0), "--stats"], capture_output=True)
            if got.returncode != 0:
                raise SystemExit(f"a look-up failed: {got.stderr.decode()}")
            stats = json.loads(got.stderr)
            records.append(got.stdout)
            figures[name] = {"bytes": stats["bytes_up"] + stats["bytes_down"]}
        if len(set(records)) > 1:
            raise SystemExit("the forms give different records")
        times: dict[str, list[float]] = {name: [] for name in commands}
        for row in random.Random(2).choices(range(given.records), k=options.lookups):
            for name, command in commands.items():
                times[name].append(timed(*command, given.key(row)).cpu_seconds)
    for name, seconds in times.items():
        figures[name]["client_cpu_ms"] = round(1000 * statistics.median(seconds), 2)
    return figures


def measure(options: argparse.Namespace, folder: Path) -> Figures:
    private, public, secret = folder / "key.pem", folder / "public.pem", folder / "secret"
    timed("openssl", "genpkey", "-algorithm", "ed25519", "-out", private)
    timed("openssl", "pkey", "-in", private, "-pubout", "-out", public)
    known = {
        "plain": Form([], [], []),
        "signed": Form(["--sign", private], [], ["--publisher-key", public]),
        "hidden": Form(["--hide-records", secret], ["--hide-records", secret], []),
    }
    forms = {folder / f"{name}.bfdb": known[name] for name in ["plain", *options.forms]}
    given = MAKERS[options.layout](folder, options.records)
    server = options.programs / "blindfetch-server"
    figures: Figures = {path.stem: build(server, given, form, path) for path, form in forms.items()}
    for scheme in options.schemes:
        figures[scheme] = look_up(options, given, forms, scheme)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layout", choices=MAKERS)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--forms", nargs="+", choices=["signed", "hidden"], default=["signed"])
    parser.add_argument("--schemes", nargs="+", default=["lwe"])
    parser.add_argument("--lookups", type=int, default=41, help="of each form")
    parser.add_argument("--programs", type=Path, default=BUILT)
    options = parser.parse_args()
    if options.records < 1 or options.lookups < 1:
        parser.error("it takes at least one record and one look-up")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        print(json.dumps(measure(options, Path(folder))))


if __name__ == "__main__":
    main()
