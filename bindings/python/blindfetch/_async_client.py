"""The client for asyncio."""

import asyncio
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, Unpack

from . import _calls as calls
from ._calls import Call, Key, Page, Proof, Record, Value
from ._connection import NATIVE_CALLS, Connection
from ._errors import InputError
from ._native import Kind
from ._options import Options

# As many as the connections that a session keeps.
MOST_AT_ONCE = 16


class AsyncClient:
    """A `Client` whose methods are coroutines. Cancelling one ends its look-up."""

    def __init__(
        self, servers: str | Sequence[str] = "127.0.0.1:7077", **options: Unpack[Options]
    ) -> None:
        self._connection = Connection(servers, options)
        self._threads = ThreadPoolExecutor(MOST_AT_ONCE, thread_name_prefix="blindfetch")

    async def _run(self, call: Call[Value]) -> Value:
        NATIVE_CALLS.require_usable()
        if self._connection.is_closed:
            raise InputError("the client is closed")
        abandoned = threading.Event()

        def check() -> None:
            if abandoned.is_set():
                raise asyncio.CancelledError

        try:
            return await asyncio.wrap_future(
                self._threads.submit(self._connection.run, call, check)
            )
        finally:
            abandoned.set()

    async def get(self, key: Key) -> list[Record]:
        """Does as `Client.get`."""
        return await self._run(calls.get(key))

    async def get_many(self, keys: Iterable[Key]) -> list[list[Record]]:
        """Does as `Client.get_many`."""
        return await self._run(calls.get_many(keys))

    async def get_bytes(self, key: Key) -> bytes:
        """Does as `Client.get_bytes`."""
        return await self._run(calls.get_bytes(key))

    async def get_prefix(self, prefix: str, after: str | None = None) -> Page:
        """Does as `Client.get_prefix`."""
        return await self._run(calls.get_prefix(prefix, after))

    async def password_counts(self, passwords: Iterable[str]) -> list[int]:
        """Does as `Client.password_counts`."""
        return await self._run(calls.password_counts(passwords))

    async def proofs(
        self,
        keys: Iterable[Key],
        *,
        root: str | None = None,
        tree_size: int | None = None,
        checkpoint: str | bytes | None = None,
        sth: str | bytes | None = None,
        log_key: str | bytes | None = None,
    ) -> list[Proof | None]:
        """Does as `Client.proofs`."""
        return await self._run(calls.proofs(keys, root, tree_size, checkpoint, sth, log_key))

    async def list_files(self) -> dict[str, int]:
        """Does as `Client.list_files`."""
        return await self._run(calls.listing(Kind.LIST_FILES))

    async def list_partitions(self) -> dict[str, int]:
        """Does as `Client.list_partitions`."""
        return await self._run(calls.listing(Kind.LIST_PARTITIONS))

    async def close(self) -> None:
        """Hangs up for good. Look-ups that have begun or are queued soon raise an Error."""
        self._connection.close()
        self._threads.shutdown(wait=False)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
