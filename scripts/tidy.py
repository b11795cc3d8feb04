"""Runs clang-tidy on the sources of build/, and checks that each of them compiles by itself.

The files of one unity file are joined and linted as one, since most of clang-tidy's time goes to
the headers that they share. A pass is remembered by the hash of all that it rests on: the linter
and its rules, the compile command, and every file that is included.

Usage: tidy.py LLVM_VERSION SOURCE...
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from precompiled import ROOT, WORK, Prefix, choose_prefixes, flags_for, precompile, system_prefix

BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "blindfetch-lint"
TIDY = f"clang-tidy-{sys.argv[1]}"
CLANG = f"clang++-{sys.argv[1]}"

GCC_ONLY = re.compile("-f(sched|no-sched|no-tree|pch)|-include$|.*cmake_pch")
# These are for other kinds of build, so this one has no command for them.
FOR_OTHER_BUILDS = [
    "base/no_utf8.cc",
    "bench/kernel_timings_main.cc",
    "host/shards/no_mpi.cc",
    "kernels/cuda/no_cuda.cc",
]


@dataclass
class Unit:
    """Sources that are linted together, and the object file that the build makes of them."""

    sources: list[str]
    flags: list[str]
    object_file: str | None
    record: Path | None = None


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def failure_of(*command: str | Path) -> str:
    """Returns a command's output if it fails, and otherwise nothing."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if done.returncode == 0 else done.stdout or f"{command[0]} failed\n"


def find_units(wanted: set[str]) -> list[Unit]:
    units = []
    left = set(wanted)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        compiler, *flags = shlex.split(entry["command"])
        if compiler.endswith("nvcc"):  # CUDA files are linted as the emulation compiles them
            continue
        paths = [entry["file"]]
        if "/Unity/" in entry["file"]:
            paths = re.findall(r'#include "(.+)"', Path(entry["file"]).read_text())
        sources = [name for path in paths if (name := os.path.relpath(path, ROOT)) in left]
        left.difference_update(sources)
        output = flags.index("-o")
        usual = [flag for flag in flags[:output] if not GCC_ONLY.match(flag)]
        usual += ["-Wno-sign-conversion", "-Wno-unknown-warning-option"]
        # Tests have rules of their own, so any source that is compiled among them is kept apart.
        for is_test in (False, True):
            if some := [name for name in sources if name.startswith("tests/") == is_test]:
                units.append(Unit(some, usual, flags[output + 1]))
    plain = ["-std=c++20", "-DNDEBUG", "-O3", "-fPIC", f"-I{ROOT}", f"-isystem{BUILD}/generated"]
    units += [Unit([name], plain, None) for name in FOR_OTHER_BUILDS if name in left]
    for name in sorted(left.difference(FOR_OTHER_BUILDS)):
        require_named(Path(name))
    return units


def require_named(source: Path) -> None:
    """Only a CMakeLists.txt may leave a source out. One that none names would never be built."""
    folder = next(up for up in source.parents if (ROOT / up / "CMakeLists.txt").exists())
    words = re.split(r"[\s()]+", (ROOT / folder / "CMakeLists.txt").read_text())
    if str(source.relative_to(folder)) not in words:
        sys.exit(f"lint: {folder}/CMakeLists.txt does not name {source}")
    print(f"lint: left out, since this build lacks it: {source}", file=sys.stderr)


@cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def record_of(unit: Unit, rules: str) -> Path | None:
    """Returns the file whose existence says that the unit has passed as it is now."""
    if unit.object_file is None:
        return None
    status, *needs = run("ninja", "-C", BUILD, "-t", "deps", unit.object_file).splitlines()
    if "(VALID)" not in status:
        return None
    command = " ".join(unit.sources + unit.flags).replace(str(ROOT), "")
    digest = hashlib.sha256((rules + command).encode())
    for need in needs:
        if need and "/Unity/" not in need:
            digest.update(digest_of(BUILD / need.strip()))
    return PASSES / digest.hexdigest()


def join(sources: list[str]) -> tuple[Path, list[str]]:
    """Writes the sources as one file. Returns it, and the FILE:LINE that each line came from."""
    lines, places = [], []
    included: set[str] = set()
    for source in sources:
        own = (ROOT / source).read_text().splitlines()
        # Only a repeat within one source is a fault.
        lines += ["" if line in included else line for line in own]
        places += [f"{source}:{number + 1}" for number in range(len(own))]
        included.update(line for line in own if re.match(r"#include (?!.*[.]inc)", line))
    joined = WORK / sources[0]
    joined.parent.mkdir(parents=True, exist_ok=True)
    joined.write_text("\n".join(lines) + "\n")
    return joined, places


def check(unit: Unit, prefixes: dict[str, Prefix]) -> bool:
    is_c = unit.sources[0].endswith(".c")  # the precompiled headers are C++
    flags = unit.flags + flags_for(None if is_c else system_prefix(unit.sources[0]))
    if len(unit.sources) == 1:
        report = failure_of(TIDY, "--quiet", ROOT / unit.sources[0], "--", *flags)
    else:
        joined, places = join(unit.sources)
        report = failure_of(TIDY, "--quiet", joined, "--", *flags)
        report = re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda m: places[int(m[1]) - 1], report)
        # A unity file hides an include that is missing, if an earlier source has it.
        for source in unit.sources[1:]:
            alone = unit.flags + flags_for(prefixes.get(source))
            report += failure_of(CLANG, "-fsyntax-only", ROOT / source, *alone)
    print(report, end="", flush=True)
    if unit.record and not report:
        unit.record.touch()
    return not report


def main() -> None:
    units = find_units(set(sys.argv[2:]))
    if all(unit.object_file is None for unit in units):
        sys.exit(f"lint: build/ has no compile commands for the sources under {ROOT}")
    PASSES.mkdir(parents=True, exist_ok=True)
    (WORK / "tests").mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tests/.clang-tidy", WORK / "tests")
    rules = re.findall(".*version.*", run(TIDY, "--version"))[0]
    for name in (".clang-tidy", "tests/.clang-tidy", "scripts/precompiled.py", "scripts/tidy.py"):
        rules += (ROOT / name).read_text()
    for unit in units:
        unit.record = record_of(unit, rules)
    units = [unit for unit in units if not (unit.record and unit.record.exists())]
    units.sort(key=lambda unit: -sum((ROOT / name).stat().st_size for name in unit.sources))

    prefixes = choose_prefixes([source for unit in units for source in unit.sources[1:]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        needed = {(False, ""), (True, ""), *prefixes.values()}
        list(pool.map(lambda prefix: precompile(CLANG, prefix), needed))
        passed = list(pool.map(lambda unit: check(unit, prefixes), units))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
