"""The client whose methods wait for their answers."""

from collections.abc import Iterable, Sequence
from typing import Self, Unpack

from . import _calls as calls
from ._calls import Key, Page, Proof, Record
from ._connection import Connection
from ._native import Kind
from ._options import Options


class Client:
    """A client of one server, as HOST:PORT, or of a list of parties.

    It connects when it is first used, and keeps its connections and the database's description.
    Several threads may use it at once, and none holds the GIL while it waits or computes.
    """

    def __init__(
        self, servers: str | Sequence[str] = "127.0.0.1:7077", **options: Unpack[Options]
    ) -> None:
        self._connection = Connection(servers, options)
        self._run = self._connection.run

    def get(self, key: Key) -> list[Record]:
        """Returns the records of a key, or of a search for words; none if it is absent."""
        return self._run(calls.get(key))

    def get_many(self, keys: Iterable[Key]) -> list[list[Record]]:
        """Does as `get` for each key, in order. The keys share streams and the server's scans."""
        return self._run(calls.get_many(keys))

    def get_bytes(self, key: Key) -> bytes:
        """Returns a file by its name, or an array's record by its index from 0."""
        return self._run(calls.get_bytes(key))

    def get_prefix(self, prefix: str, after: str | None = None) -> Page:
        """Returns a page of a sorted database's records whose keys start so."""
        return self._run(calls.get_prefix(prefix, after))

    def password_counts(self, passwords: Iterable[str]) -> list[int]:
        """Returns how often each password is in a list of hashes, which is 0 if it is not."""
        return self._run(calls.password_counts(passwords))

    def proofs(
        self,
        keys: Iterable[Key],
        *,
        root: str | None = None,
        tree_size: int | None = None,
        checkpoint: str | bytes | None = None,
        sth: str | bytes | None = None,
        log_key: str | bytes | None = None,
    ) -> list[Proof | None]:
        """Returns each leaf's proof, by its hash or index, or None if the head's tree lacks it.

        Give `root` and `tree_size`; or `checkpoint` or `sth`, with `log_key`. Those three are the
        contents of the files that `blindfetch proof` takes.
        """
        return self._run(calls.proofs(keys, root, tree_size, checkpoint, sth, log_key))

    def list_files(self) -> dict[str, int]:
        """Returns the name and size of each of a folder's files, which are public."""
        return self._run(calls.listing(Kind.LIST_FILES))

    def list_partitions(self) -> dict[str, int]:
        """Returns the value and number of records of each of a table's partitions."""
        return self._run(calls.listing(Kind.LIST_PARTITIONS))

    def close(self) -> None:
        """Hangs up for good. Calls that other threads have begun soon raise UnavailableError."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
