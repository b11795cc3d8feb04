"""An exception for each exit code of the `blindfetch` program."""

from typing import Any, ClassVar


class Error(Exception):
    """The failure of a look-up.

    Where only some of several keys have no answer, `results` has an item for each key: its answer,
    or None. Otherwise `results` is None.
    """

    exit_code: ClassVar[int]
    results: list[Any] | None = None


class AbsentError(Error, LookupError):
    """There is no file of that name. A key that has no records gives an empty list instead."""

    exit_code = 1


class InputError(Error, ValueError):
    """A key or an option is wrong."""

    exit_code = 2


class UnavailableError(Error):
    """The server or the network failed. It is safe to retry."""

    exit_code = 3


class VerificationError(Error):
    """The server's data is damaged or forged. Do not retry: that could show it which key it was."""

    exit_code = 4


def error_for(exit_code: int, message: str) -> Error:
    kinds = {kind.exit_code: kind for kind in (InputError, UnavailableError, VerificationError)}
    return kinds[exit_code](message)
