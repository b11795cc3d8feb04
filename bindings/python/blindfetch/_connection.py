"""The native session under both clients, and its safety across forks and at exit."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ._calls import Call, Value, decode
from ._errors import InputError, UnavailableError
from ._native import Session
from ._options import Options, settings_of


class NativeCalls:
    """Counts the threads that are in native code.

    Python ends a daemon thread that wants the GIL back after it has begun to exit, which in C++
    aborts the process. So the exit ends their look-ups first, and waits for them.
    """

    def __init__(self) -> None:
        self.owner: int | None = None  # the process that first used gRPC
        self.changed = threading.Condition()
        self.count = 0
        self.is_exiting = False
        atexit.register(self.finish)

    def require_usable(self) -> None:
        self.owner = self.owner or os.getpid()
        if self.owner != os.getpid():
            raise InputError(
                "this process was forked from one that had made a client; make the first client "
                "after the fork, or start processes with the method 'spawn'"
            )
        if self.is_exiting and threading.current_thread() is not threading.main_thread():
            raise UnavailableError("the interpreter is exiting")

    @contextmanager
    def counted(self) -> Iterator[None]:
        self.require_usable()  # before the lock too, which a fork may have copied held
        with self.changed:
            self.require_usable()
            self.count += 1
        try:
            yield
        finally:
            with self.changed:
                self.count -= 1
                self.changed.notify_all()

    def finish(self) -> None:
        if self.owner != os.getpid():
            return
        with self.changed:
            self.is_exiting = True
            self.changed.wait_for(lambda: self.count == 0)


NATIVE_CALLS = NativeCalls()


class Connection:
    def __init__(self, servers: str | Sequence[str], options: Options) -> None:
        with NATIVE_CALLS.counted():
            self.session = Session(settings_of(servers, options))
        self.is_closed = False

    def close(self) -> None:
        self.is_closed = True
        self.session.close()

    def run(self, call: Call[Value], check: Callable[[], None] | None = None) -> Value:
        """`check` is called now and then while it waits, and may raise to give up."""

        def poll() -> None:
            NATIVE_CALLS.require_usable()
            if check:
                check()

        with NATIVE_CALLS.counted():
            outcome = self.session.run(call.request, poll)
        for warning in outcome["warnings"]:
            logging.getLogger("blindfetch").warning("%s", decode(warning))
        return call.read(outcome)
