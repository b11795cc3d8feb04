"""The native session under both clients."""

import os
from collections.abc import Callable, Sequence
from typing import ClassVar

from ._calls import Call, Value
from ._errors import InputError
from ._native import Session
from ._options import Options, settings_of


class Connection:
    # The process that first used gRPC. A fork of it lacks gRPC's threads, and would hang.
    owner: ClassVar[int | None] = None

    def __init__(self, servers: str | Sequence[str], options: Options) -> None:
        Connection.owner = Connection.owner or os.getpid()
        self.require_owner()
        self.session = Session(settings_of(servers, options))
        self.is_closed = False

    def close(self) -> None:
        self.is_closed = True
        self.session.close()

    @staticmethod
    def require_owner() -> None:
        if Connection.owner != os.getpid():
            raise InputError(
                "this process was forked from one that had made a client; make the first client "
                "after the fork, or start processes with the method 'spawn'"
            )

    def run(self, call: Call[Value], check: Callable[[], None] | None = None) -> Value:
        """`check` is called now and then while it waits, and may raise to give up."""
        self.require_owner()
        return call.read(self.session.run(call.request, check))
