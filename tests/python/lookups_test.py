"""Every kind of look-up, and every kind of failure."""

import base64
import hashlib
import importlib.resources
import re
import socket
import subprocess
import time
from pathlib import Path

import blindfetch
import pytest

AIRPORTS = "code,name,country\nLHR,Heathrow,GB\nCDG,Roissy–Charles de Gaulle,FR\nLHR,Again,GB\n"
ROISSY = {"code": "CDG", "name": "Roissy–Charles de Gaulle", "country": "FR"}
SEVERAL = ["dpf", "goldberg", "cip", "hybrid", "raid", "chor"]


def test_the_wheel_brings_its_libraries_and_types():
    package = importlib.resources.files("blindfetch")
    assert (package / "py.typed").is_file() and (package / "_native.pyi").is_file()
    libraries = subprocess.check_output(["ldd", blindfetch._native.__file__], text=True)
    outside = {
        name
        for name, path in re.findall(r"(\S+?)\.so\S* => (\S+)", libraries)
        if "blindfetch.libs" not in path
    }
    assert "libc" in outside and "libgrpc" in libraries
    assert outside <= {"libc", "libm", "libz", "libstdc++", "libgcc_s", "libatomic"}


def test_records_are_dicts_in_the_order_of_the_columns(serve):
    with blindfetch.Client(serve("airports.csv", AIRPORTS, "--partition", "country")) as client:
        assert client.get("CDG") == [ROISSY]
        assert list(client.get("CDG")[0]) == ["code", "name", "country"]
        assert client.get("none") == []
        assert [len(found) for found in client.get_many(iter(["LHR", "x", "CDG"]))] == [2, 0, 1]
        assert client.get_many([]) == []
        assert client.list_partitions() == {"FR": 1, "GB": 2}
        with pytest.raises(TypeError):
            client.get_many("LHR")
        with pytest.raises(blindfetch.InputError, match="with get"):
            client.get_bytes("LHR")
    with pytest.raises(blindfetch.InputError, match="closed"):
        client.get("CDG")


def test_json_records_are_parsed(serve):
    address = serve("t.jsonl", '{"k": 7, "v": [12345678901234567890123, null]}\n', "--key", "k")
    assert blindfetch.Client(address).get(7) == [{"k": 7, "v": [12345678901234567890123, None]}]


@pytest.mark.parametrize("scheme", ["lwe", "xpir", "seal", "fold", "trivial", *SEVERAL])
def test_schemes_and_parties(serve, scheme):
    parties = [["--party", f"{i}/2", "--allow-swap"] for i in (1, 2)] if scheme in SEVERAL else [[]]
    servers = [serve("airports.csv", AIRPORTS, "--scheme", scheme, *party) for party in parties]
    client = blindfetch.Client(servers, scheme=scheme)
    for _ in range(2):
        assert client.get("CDG") == [ROISSY]


def test_a_party_that_is_left_out_is_logged(serve, caplog):
    parties = [serve("a.csv", AIRPORTS, "--party", f"{i}/3", "--allow-swap") for i in (1, 2)]
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{refusing.getsockname()[1]}"
        assert blindfetch.Client([*parties, down], threshold=1).get("CDG") == [ROISSY]
    assert f"did without {down}" in caplog.text


def test_passwords(serve):
    digest = hashlib.sha1("hünter2".encode()).hexdigest().upper()
    client = blindfetch.Client(serve("pwned.txt", f"{digest}:17\n"))
    assert client.password_counts(["hünter2", "hunter2", ""]) == [17, 0, 0]
    with pytest.raises(blindfetch.InputError, match="not UTF-8") as raised:
        client.password_counts(["h\udcfcnter2"])
    assert "nter2" not in str(raised.value)


def test_files_and_arrays(serve):
    Path("files").mkdir()
    Path("files/a b").write_bytes(b"x\0\xff")
    Path("files/empty").write_bytes(b"")
    client = blindfetch.Client(serve("files", None))
    assert client.list_files() == {"a b": 3, "empty": 0}
    assert (client.get_bytes("a b"), client.get_bytes("empty")) == (b"x\0\xff", b"")
    with pytest.raises(blindfetch.AbsentError) as raised:
        client.get_bytes("other")
    assert raised.value.exit_code == 1
    with pytest.raises(blindfetch.InputError, match="get_bytes"):
        client.get("a b")
    assert blindfetch.Client(serve("array", b"aabb", "--record-size", "2")).get_bytes(1) == b"bb"


def test_prefixes(serve):
    address = serve("words.csv", "word,n\nwhale,1\nwharf,2\nwheat,3\n", "--sorted", "--page", "1")
    client = blindfetch.Client(address)
    first = client.get_prefix("wha")
    assert first == ([{"word": "whale", "n": "1"}], "whale")
    assert client.get_prefix("wha", first.after) == ([{"word": "wharf", "n": "2"}], None)


def test_proofs(serve):
    lines = b"".join(base64.b64encode(leaf) + b"\n" for leaf in (b"one", b"two", b"three"))
    client = blindfetch.Client(serve("log", lines, "--layout", "ct-log"))
    one, two = (hashlib.sha256(b"\0" + leaf).digest() for leaf in (b"one", b"two"))
    root = hashlib.sha256(b"\1" + one + two).hexdigest()
    assert client.proofs([two.hex(), 2], root=root, tree_size=2) == [(1, 2, two, [one]), None]
    with pytest.raises(blindfetch.VerificationError):
        client.proofs([0], root=one.hex(), tree_size=2)
    with pytest.raises(blindfetch.InputError, match="one pair"):
        client.proofs([0])


def test_a_signed_and_hidden_table_with_batches_and_a_delta(serve, server_command):
    subprocess.run("openssl genpkey -algorithm ed25519 -out key.pem".split(), check=True)
    subprocess.run("openssl pkey -in key.pem -pubout -out public.pem".split(), check=True)
    protection = ["--sign", "key.pem", "--hide-records", "secret"]
    Path("t.csv").write_text("k,v\n" + "".join(f"k{i},{i}\n" for i in range(500)))
    server_command(*"build t.csv -o t.bfdb --batch 16 --slot-size 256".split(), *protection)
    address = serve("t.bfdb", None, "--hide-records", "secret", "--scheme", "lwe")
    client = blindfetch.Client(address, publisher_key=Path("public.pem"))
    keys = [f"k{i}" for i in range(16)]
    assert client.get_many(keys) == [[{"k": key, "v": key[1:]}] for key in keys]
    Path("gone").write_text("k3\n")
    server_command("update", "t.bfdb", "--delta", "--delete", "gone", *protection)
    deadline = time.monotonic() + 60
    while client.get("k3"):
        assert time.monotonic() < deadline
    unsigned = serve("t.csv", None)
    with pytest.raises(blindfetch.VerificationError, match="not signed") as raised:
        blindfetch.Client(unsigned, publisher_key_pem=Path("public.pem").read_text()).get("k1")
    assert raised.value.exit_code == 4


def test_a_key_with_no_answer_is_an_error_that_has_the_others(serve):
    client = blindfetch.Client(serve("t.csv", "n,v\n+41215550100,a\n", "--key-format", "phone"))
    with pytest.raises(blindfetch.InputError, match="Anonymous") as raised:
        client.get_many(["+41215550100", "Anonymous", "+41215550101"])
    assert raised.value.results == [[{"n": "+41215550100", "v": "a"}], None, []]
    assert raised.value.exit_code == 2
    text = "id,text\n" + "".join(f"{i},common\n" for i in range(50))
    client = blindfetch.Client(serve("w.csv", text, "--keywords", "text", "--max-value", "100"))
    with pytest.raises(blindfetch.InputError, match="50 records"):
        client.get("common")


def test_tokens_and_timeouts(serve, silent):
    Path("token").write_text("a" * 32)
    address = serve("airports.csv", AIRPORTS, "--token-file", "token")
    assert blindfetch.Client(address, token_file="token").get("CDG") == [ROISSY]
    assert blindfetch.Client(address, token="a" * 32 + "\n").get("CDG") == [ROISSY]
    with pytest.raises(blindfetch.InputError, match="token"):
        blindfetch.Client(address).get("CDG")
    with pytest.raises(blindfetch.UnavailableError, match="timeout") as raised:
        blindfetch.Client(silent[1], timeout=0.2).get("CDG")
    assert raised.value.exit_code == 3


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"publisher_keys": "a"}, TypeError, "no option 'publisher_keys'"),
        ({"db": ["a", "b"]}, TypeError, "db cannot be list"),
        ({"publisher_key": []}, blindfetch.InputError, "empty"),
        ({"publisher_key": ""}, blindfetch.InputError, "empty"),
        ({"publisher_key": "none.pem"}, blindfetch.InputError, "cannot open"),
        ({"timeout": float("inf")}, blindfetch.InputError, "seconds"),
        ({"security": 80}, blindfetch.InputError, "128"),
        ({"tls": "no"}, blindfetch.InputError, "true or false"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, error, cause):
    with pytest.raises(error, match=cause):
        blindfetch.Client(**options)
