"""A client's options, as the command line's names and values."""

import os
from collections.abc import Sequence
from typing import TypedDict

from ._errors import InputError

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Each means what that option of `blindfetch get` does. Times are in seconds."""

    db: str | None
    scheme: str | None
    partition: str | None
    country: str | None
    security: int | None

    publisher_key: Path | Sequence[Path] | None
    publisher_key_pem: str | Sequence[str] | None
    max_lag: float | None

    threshold: int | None
    ramp: int | None
    cover: int | str | None
    wait: float | None

    tls: bool | None
    tls_ca: Path | None
    tls_cert: Path | None
    tls_key: Path | None
    allow_plaintext: bool | None
    token: str | Sequence[str] | None
    token_file: Path | Sequence[Path] | None

    timeout: float | None
    patience: float | None
    max_download: int | str | None
    no_cache: bool | None
    up: str | None
    down: str | None
    optimize: str | None


REPEATED = {"server", "publisher_key", "publisher_key_pem", "token", "token_file"}


def value_of(name: str, value: object) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    if isinstance(value, str | int | float):
        return str(value).encode(errors="surrogateescape")
    raise TypeError(f"{name} cannot be {type(value).__name__}")


def settings_of(servers: str | Sequence[str], options: Options) -> list[tuple[bytes, bytes]]:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}")
    given = {name: value for name, value in options.items() if value is not None}
    settings = []
    for name, value in {"server": servers, **given}.items():
        values: Sequence[object] = [value]
        if name in REPEATED and isinstance(value, Sequence) and not isinstance(value, str | bytes):
            values = value
        # An empty list, as of keys that a pattern failed to find, must not turn a protection off.
        if not values:
            raise InputError(f"{name} is an empty list")
        settings += [(name.replace("_", "-").encode(), value_of(name, one)) for one in values]
    return settings
