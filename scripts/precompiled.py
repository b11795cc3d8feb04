"""Precompiled headers that speed the linter, without showing a source more of the project
than it includes itself."""

import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/lint"

SYSTEM_HEADERS = [
    *"algorithm chrono filesystem functional future map random set sstream thread".split(),
    "google/protobuf/extension_set.h",
    "google/protobuf/generated_message_reflection.h",
    "google/protobuf/message.h",
]
# What other people's large headers count as, in bytes of ours.
LARGE_HEADER = re.compile("CLI/|nlohmann/json.hpp|grpcpp/channel|grpcpp/server|.*[.]pb[.]h")
LARGE_HEADER_BYTES = 15_000
# A header is precompiled only if that saves parsing this much.
LEAST_SAVING_BYTES = 250_000

# Whether it is for tests, and the project's header that it has, if any.
Prefix = tuple[bool, str]


@cache
def reached_from(name: str) -> frozenset[str]:
    """Returns a file and all that it includes, as far as the project's headers show."""
    if not (ROOT / name).is_file():
        return frozenset([name])
    included = re.findall(r'^#include [<"](.+)[>"]', (ROOT / name).read_text(), re.MULTILINE)
    return frozenset([name]).union(*map(reached_from, included))


@cache
def bytes_reached(header: str) -> int:
    total = 0
    for name in reached_from(header):
        if (ROOT / name).is_file():
            total += (ROOT / name).stat().st_size
        elif LARGE_HEADER.match(name):
            total += LARGE_HEADER_BYTES
    return total


def system_prefix(source: str) -> Prefix | None:
    """Returns the prefix with none of the project's headers; or none, if a source is light."""
    if source.startswith(("base/", "kernels/", "tests/emulation/")):
        return None
    return (source.startswith("tests/"), "")


def choose_prefixes(sources: list[str]) -> dict[str, Prefix]:
    """Gives each source the largest of a few headers, among those that it includes anyway."""
    chosen = {source: prefix for source in sources if (prefix := system_prefix(source))}
    while True:
        savings: Counter[Prefix] = Counter()
        for source, (is_test, current) in chosen.items():
            for header in reached_from(source):
                if header.endswith(".h") and (ROOT / header).is_file():
                    savings[is_test, header] += max(
                        bytes_reached(header) - bytes_reached(current), 0
                    )
        best = max(sorted(savings), key=lambda prefix: savings[prefix], default=None)
        if best is None or savings[best] < LEAST_SAVING_BYTES:
            return chosen
        for source, (is_test, current) in chosen.items():
            fits = is_test == best[0] and best[1] in reached_from(source)
            if fits and bytes_reached(best[1]) > bytes_reached(current):
                chosen[source] = best


def path_of(prefix: Prefix) -> Path:
    return WORK / ("tests-" * prefix[0] + (prefix[1].replace("/", "-") or "system.h") + ".pch")


def precompile(clang: str, prefix: Prefix) -> None:
    is_test, header = prefix
    names = [*SYSTEM_HEADERS, "gmock/gmock.h" if is_test else "", header]
    text = path_of(prefix).with_suffix("")
    text.write_text("".join(f"#include <{name}>\n" for name in names if name))
    flags = "-std=c++20 -O3 -DNDEBUG -DGTEST_HAS_PTHREAD=1 -fPIC -fpch-instantiate-templates"
    folders = [f"-I{ROOT}", f"-isystem{ROOT}/build/generated"]
    command = [clang, *flags.split(), *folders, "-x", "c++-header", str(text)]
    subprocess.run([*command, "-o", path_of(prefix)], check=True)


def flags_for(prefix: Prefix | None) -> list[str]:
    if prefix is None:
        return []
    return ["-include-pch", str(path_of(prefix)), "-Xclang", "-fno-validate-pch"]
