"""Threads, asyncio, Ctrl-C and forks."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import blindfetch
import pytest

TABLE = "k,v\n" + "".join(f"k{i},{i}\n" for i in range(40))
RECORDS = [[{"k": f"k{i}", "v": str(i)}] for i in range(40)]


def await_hang_up(connection):
    """It raises if the client stays for as long as it would wait for a description."""
    with connection:
        connection.settimeout(10)
        while connection.recv(4096):
            pass


def test_threads_share_a_client(serve):
    client = blindfetch.Client(serve("t.csv", TABLE, "--scheme", "lwe"))
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(client.get, [f"k{i}" for i in range(40)])) == RECORDS


def test_a_waiting_call_holds_no_gil_and_closing_ends_it(silent):
    listener, address = silent
    client = blindfetch.Client(address)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.get, "k")
        with listener.accept()[0]:
            client.close()
            with pytest.raises(blindfetch.UnavailableError, match="closed during"):
                waiting.result()


def test_coroutines_run_together(serve):
    async def ask(address):
        async with blindfetch.AsyncClient(address) as client:
            assert await asyncio.gather(*(client.get(f"k{i}") for i in range(40))) == RECORDS
            with pytest.raises(blindfetch.InputError, match="hashes"):
                await client.password_counts(["x"])
        with pytest.raises(blindfetch.InputError, match="closed"):
            await client.get("k1")

    asyncio.run(ask(serve("t.csv", TABLE, "--scheme", "lwe")))


def test_cancelling_a_coroutine_ends_its_look_up(silent):
    listener, address = silent

    async def ask():
        client = blindfetch.AsyncClient(address)
        task = asyncio.create_task(client.get("k"))
        connection, _ = await asyncio.to_thread(listener.accept)
        # HTTP/2's empty settings, after which the call itself is what waits.
        connection.sendall(bytes([0, 0, 0, 4, 0, 0, 0, 0, 0]))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.to_thread(await_hang_up, connection)

    asyncio.run(ask())


@pytest.mark.parametrize(
    "call", ["Client(address).get('k')", "asyncio.run(AsyncClient(address).get('k'))"]
)
def test_ctrl_c(silent, call):
    listener, address = silent
    script = (
        "import asyncio, signal; from blindfetch import *; "
        f"signal.signal(signal.SIGINT, signal.default_int_handler); address = {address!r}; {call}"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        with listener.accept()[0]:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=10)[1]
    assert errors.endswith(b"KeyboardInterrupt\n")
    assert b"UnavailableError" not in errors


def test_a_process_exits_while_a_daemon_thread_waits(silent):
    listener, address = silent
    script = f"""
import sys, threading, time, blindfetch
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
slow = Slow()
client = blindfetch.Client({address!r})
threading.Thread(target=client.get, args=["k"], daemon=True).start()
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        with listener.accept()[0]:
            process.communicate(timeout=10)
    assert process.returncode == 0


def test_a_fork_is_refused_and_harms_no_parent(serve):
    script = f"""
import os, sys, blindfetch
client = blindfetch.Client({serve("t.csv", TABLE, "--scheme", "lwe")!r})
client.get("k1")
if os.fork() == 0:
    client.get("k1")
os.wait()
print(client.get("k2")[0]["v"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.stdout == b"2\n"
    assert b"InputError: this process was forked" in done.stderr
