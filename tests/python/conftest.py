"""Real servers for the tests of the installed package."""

import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from programs import serving

PROGRAMS = Path(os.environ["BLINDFETCH_PROGRAMS"])


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def serve():
    """Starts a server on a file with that name and text, and returns its address."""
    with ExitStack() as servers:

        def start(name, text, *options):
            if text is not None:
                Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
            return servers.enter_context(serving(PROGRAMS, name, *options)).address

        yield start


@pytest.fixture
def server_command():
    return lambda *words: subprocess.run([PROGRAMS / "blindfetch-server", *words], check=True)


@pytest.fixture
def silent():
    """A listener that takes connections and says nothing, and its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener, f"127.0.0.1:{listener.getsockname()[1]}"
