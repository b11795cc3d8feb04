"""Fetches one record of an array from parties that serve `chor`, with stock gRPC.

Usage: chor_lookup.py INDEX HOST:PORT HOST:PORT...

docs/how-it-works/protocol.md has the rules, and the command that makes the stubs. The connections
are not encrypted, so this is for loopback: whoever reads every party's query learns the index.
"""

import hashlib
import secrets
import sys
from collections.abc import Iterator

import grpc
from blindfetch.v1 import chunks_pb2, pir_pb2, pir_pb2_grpc

FRAME_BYTES = 2**20 - 64
CHECK_BYTES = 8
TIMEOUT_SECONDS = 60


def xor(left: bytes, right: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(left, right, strict=True))


def connect(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)])


def describe(address: str) -> pir_pb2.Database:
    with connect(address) as channel:
        stub = pir_pb2_grpc.PirStub(channel)
        described: pir_pb2.DescribeResponse = stub.Describe(
            pir_pb2.DescribeRequest(), timeout=TIMEOUT_SECONDS
        )
    return described.databases[0]


def requests(opening: pir_pb2.Open, query: bytes) -> Iterator[pir_pb2.FetchRequest]:
    yield pir_pb2.FetchRequest(open=opening)
    for offset in range(0, len(query), FRAME_BYTES):
        end = offset + FRAME_BYTES
        frame = pir_pb2.Frame(
            kind=pir_pb2.KIND_QUERY, offset=offset, last=end >= len(query), data=query[offset:end]
        )
        yield pir_pb2.FetchRequest(frame=frame)


def ask(address: str, opening: pir_pb2.Open, query: bytes) -> bytes:
    with connect(address) as channel:
        stub = pir_pb2_grpc.PirStub(channel)
        responses = stub.Fetch(requests(opening, query), timeout=TIMEOUT_SECONDS)
        return b"".join(response.frame.data for response in responses)


def share(row: int, rows: int, parties: int) -> list[bytes]:
    """Random selections whose XOR has only the bit of that row."""
    size = (rows + 7) // 8
    selections = [secrets.token_bytes(size) for _ in range(parties - 1)]
    last = (1 << row).to_bytes(size, "little")
    for selection in selections:
        last = xor(last, selection)
    return [*selections, last]


def fetch(index: int, addresses: list[str]) -> bytes:
    described = [describe(address) for address in addresses]
    numbers = {one.party for one in described}
    if 0 in numbers or len(numbers) < len(addresses):
        sys.exit("each server must be another party")
    database = described[0]
    manifest = database.manifest
    offers = [offer for offer in database.offers if (offer.scheme, offer.revision) == ("chor", 1)]
    if (manifest.layout, manifest.layout_revision) != ("array", 1) or not offers:
        sys.exit("the database is not an array that is served under chor")
    print(f"{database.name!r}: {manifest.record_count} records", file=sys.stderr)

    record_size = manifest.array.record_size
    slot, place = divmod(index, (manifest.slot_size - CHECK_BYTES) // record_size)
    slots_per_row = chunks_pb2.ChunkParameters.FromString(offers[0].parameters).slots_per_row
    rows = (manifest.slot_count + slots_per_row - 1) // slots_per_row
    row = slot // slots_per_row

    # An index out of range is asked for too, or the servers would learn that it was.
    opening = pir_pb2.Open(database=database.name, version=manifest.version, offer=offers[0])
    selections = share(min(row, rows - 1), rows, len(addresses))
    replies = [ask(address, opening, selections.pop()) for address in addresses]
    if index >= manifest.record_count:
        sys.exit("the index is out of range")

    wanted = replies[0]
    for reply in replies[1:]:
        wanted = xor(wanted, reply)
    # Every slot of the row is checked, or a failure would show which one was wanted.
    contents = {}
    for number in range(row * slots_per_row, min((row + 1) * slots_per_row, manifest.slot_count)):
        start = number % slots_per_row * manifest.slot_size
        whole = wanted[start : start + manifest.slot_size]
        contents[number], check = whole[:-CHECK_BYTES], whole[-CHECK_BYTES:]
        digest = hashlib.sha256(number.to_bytes(8, "little") + contents[number]).digest()
        if digest[:CHECK_BYTES] != check:
            sys.exit("the reply failed its check; do not retry")
    return contents[slot][place * record_size : (place + 1) * record_size]


def main(arguments: list[str]) -> None:
    addresses = arguments[1:]
    if len(addresses) < 2 or len(set(addresses)) < len(addresses) or not arguments[0].isdecimal():
        sys.exit("usage: chor_lookup.py INDEX HOST:PORT HOST:PORT..., each party once")
    sys.stdout.buffer.write(fetch(int(arguments[0]), addresses))


if __name__ == "__main__":
    main(sys.argv[1:])
