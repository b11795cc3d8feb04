"""Reads a record from a blindfetch server, which cannot learn which.

with blindfetch.Client("pir.example.org:443") as client:
    records = client.get("LHR")
"""

from ._async_client import AsyncClient
from ._calls import Page, Proof, Record
from ._client import Client
from ._errors import AbsentError, Error, InputError, UnavailableError, VerificationError
from ._options import Options

__all__ = [
    "AbsentError",
    "AsyncClient",
    "Client",
    "Error",
    "InputError",
    "Options",
    "Page",
    "Proof",
    "Record",
    "UnavailableError",
    "VerificationError",
]
