import enum
from collections.abc import Callable
from typing import TypedDict, type_check_only

from ._calls import Request

class Kind(enum.Enum):
    RECORDS = ...
    BYTES = ...
    PREFIXES = ...
    PASSWORDS = ...
    PROOFS = ...
    LIST_FILES = ...
    LIST_PARTITIONS = ...

@type_check_only
class KeyOutcome(TypedDict):
    error: bytes
    found: bool
    records: list[list[bytes]]
    too_many: int
    more_after: bytes | None
    data: bytes
    count: int
    proof: tuple[int, int, bytes, list[bytes]] | None

@type_check_only
class Outcome(TypedDict):
    keys: list[KeyOutcome]
    entries: list[tuple[bytes, int]]
    columns: list[bytes]
    warnings: list[bytes]
    has_json_records: bool
    failure: tuple[int, str] | None

class Session:
    def __init__(self, options: list[tuple[bytes, bytes]], /) -> None: ...
    def run(self, request: Request, check: Callable[[], None]) -> Outcome: ...
    def close(self) -> None: ...
