"""Each method of a client, as a request and a way to read its outcome. Both clients share them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ._errors import AbsentError, Error, InputError, VerificationError, error_for
from ._native import Kind

if TYPE_CHECKING:
    from ._native import KeyOutcome, Outcome

Value = TypeVar("Value")

Key = str | int
Record = dict[str, Any]


class Page(NamedTuple):
    """The records of some keys that have a prefix. If more follow, `after` asks for them."""

    records: list[Record]
    after: str | None


class Proof(NamedTuple):
    """A leaf's audit path, from the leaf up, which has been verified."""

    leaf_index: int
    tree_size: int
    leaf_hash: bytes
    path: list[bytes]


@dataclass(frozen=True, repr=False)
class Request:
    kind: Kind
    keys: Sequence[bytes] = field(default_factory=list)
    after: bytes | None = None
    root: bytes = b""
    tree_size: int = 0
    checkpoint: bytes = b""
    sth: bytes = b""
    log_key: bytes = b""


@dataclass(frozen=True)
class Call(Generic[Value]):
    request: Request
    read: Callable[[Outcome], Value]


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode_keys(keys: Iterable[Key]) -> list[bytes]:
    if isinstance(keys, str | bytes):
        raise TypeError("give a list, and not one string")
    encoded = []
    for key in keys:
        if isinstance(key, bool) or not isinstance(key, str | int):
            raise TypeError(f"a key is a str or an int, and not {type(key).__name__}")
        encoded.append(encode(str(key)))
    return encoded


def records_of(outcome: Outcome, key: KeyOutcome) -> list[Record]:
    if key["too_many"]:
        raise InputError(
            f"the word has {key['too_many']} records, more than the database keeps for one; "
            "try a rarer word"
        )
    if not outcome["has_json_records"]:
        columns = [decode(column) for column in outcome["columns"]]
        return [dict(zip(columns, map(decode, cells), strict=True)) for cells in key["records"]]
    try:
        return [json.loads(cells[0]) for cells in key["records"]]
    except (RecursionError, ValueError) as error:
        raise VerificationError(f"a record is past the limits of Python's JSON: {error}") from None


def for_each_key(
    request: Request, read_key: Callable[[Outcome, KeyOutcome], Value]
) -> Call[list[Value]]:
    """If any key has no answer, the call raises the first cause, with the answers of the rest."""

    def read(outcome: Outcome) -> list[Value]:
        failure: Error | None = error_for(*outcome["failure"]) if outcome["failure"] else None
        results: list[Any] = []
        for key in outcome["keys"]:
            try:
                results.append(None if key["error"] else read_key(outcome, key))
            except InputError as error:
                failure = failure or error
                results.append(None)
        if failure:
            failure.results = results
            raise failure
        return results

    return Call(request, read)


def only(call: Call[list[Value]]) -> Call[Value]:
    return Call(call.request, lambda outcome: call.read(outcome)[0])


def get_many(keys: Iterable[Key]) -> Call[list[list[Record]]]:
    return for_each_key(Request(Kind.RECORDS, encode_keys(keys)), records_of)


def get(key: Key) -> Call[list[Record]]:
    return only(get_many([key]))


def get_bytes(key: Key) -> Call[bytes]:
    def read_key(_: Outcome, answer: KeyOutcome) -> bytes:
        if not answer["found"]:
            raise AbsentError(f"there is no file {key!r}")
        return answer["data"]

    return only(for_each_key(Request(Kind.BYTES, encode_keys([key])), read_key))


def get_prefix(prefix: str, after: str | None) -> Call[Page]:
    def read_key(outcome: Outcome, key: KeyOutcome) -> Page:
        more = key["more_after"]
        return Page(records_of(outcome, key), None if more is None else decode(more))

    start = None if after is None else encode(after)
    return only(for_each_key(Request(Kind.PREFIXES, encode_keys([prefix]), start), read_key))


def password_counts(passwords: Iterable[str]) -> Call[list[int]]:
    request = Request(Kind.PASSWORDS, encode_keys(passwords))
    return for_each_key(request, lambda _, key: key["count"])


def proofs(
    keys: Iterable[Key],
    root: str | None,
    tree_size: int | None,
    *signed: str | bytes | None,
) -> Call[list[Proof | None]]:
    """`signed` is the checkpoint, the signed tree head and the log's key."""
    if tree_size is not None and not 0 <= tree_size < 2**64:
        raise InputError(f"tree_size cannot be {tree_size}")
    if (root is None) != (tree_size is None):
        raise InputError("root and tree_size go together; give both")
    checkpoint, sth, log_key = (encode(one) if isinstance(one, str) else one for one in signed)
    request = Request(
        Kind.PROOFS,
        encode_keys(keys),
        root=encode(root or ""),
        tree_size=tree_size or 0,
        checkpoint=checkpoint or b"",
        sth=sth or b"",
        log_key=log_key or b"",
    )
    return for_each_key(request, lambda _, key: Proof(*key["proof"]) if key["proof"] else None)


def listing(kind: Kind) -> Call[dict[str, int]]:
    return Call(
        Request(kind), lambda outcome: {decode(name): size for name, size in outcome["entries"]}
    )
