"""Addresses, against the tests' own web server, and S3 under `scripts/test-with-s3`."""

import base64
import gzip
import io
import json
import os
import shutil
import socket
import sys
import threading
import traceback
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest

from corpusclean import InputError, SettingsError
from corpusclean.files.addresses import fetching_once, without_secrets
from corpusclean.files.streams import shown
from corpusclean.inputs.paths import expanded
from tests.helpers import ROOT, shell, write

TEXT = b"Das ist ein Satz .\n" * 100


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.answer(io.BytesIO())

    def do_GET(self):
        self.answer(self.wfile)

    def do_POST(self):
        """Older clients of a hub ask about each file."""
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        listing = json.loads(self.server.files["api/datasets/me/set/tree/main"])
        found = [entry for entry in listing if entry["path"] in asked]
        self.server.files[self.path[1:]] = json.dumps(found).encode()
        self.answer(self.wfile)

    def answer(self, body):
        server, name = self.server, unquote(self.path.partition("?")[0][1:])
        server.requests.append((self.command, self.path, self.headers["Authorization"]))
        data, headers = server.files.get(name), {}
        if not name:
            data = "".join(f'<a href="{file}">x</a>' for file in server.files).encode()
            headers["Content-Type"] = "text/html"
        fault = server.faults.pop(0) if server.faults and self.command == "GET" else None
        status = server.status or (
            fault if isinstance(fault, int) else 404 if data is None else 200
        )
        if isinstance(data, str):
            status, headers["Location"] = 302, data
        data = data if status == 200 else b""
        if fault != "cut, with no length":
            headers["Content-Length"] = len(data)
        if name.endswith(".de.gz"):
            headers["Content-Encoding"] = "gzip"
        if server.has_versions:
            headers["ETag"] = f'"{zlib.crc32(data)}"'
        if fault == "change":
            server.files[name] = data.upper()
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        body.write(data[: len(data) // 2] if str(fault).startswith("cut") else data)


@pytest.fixture(autouse=True)
def cache(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("corpusclean.files.remote._PAUSES", (0, 0))
    return cache


@pytest.fixture
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.faults = {"a.de": TEXT}, [], []
        server.status, server.has_versions = None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def contents(address):
    return [Path(path).read_bytes() for path in expanded(address)]


def downloads(web):
    return [path for command, path, _ in web.requests if command == "GET"]


def kept(cache):
    return [path.name for path in cache.rglob("*") if path.is_file() and path.name != "address"]


@pytest.mark.parametrize(
    ("address", "safe"),
    [
        ("https://me:secret@host:8/a.de?sig=secret#secret", "https://host:8/a.de"),
        ("HTTPS://secret@host/a.de?secret", "HTTPS://host/a.de"),
        ("https://me:se/c?r#e t@host/a@b.de", "https://host/a@b.de"),
        ("https://me@home.org:se@cret@host/a.de", "https://host/a.de"),
        ("https://me:se@cret@host/a.de?x=a@secret", "https://host/a.de"),
        ("s3://key:sec/ret@bucket/part?.de", "s3://bucket/part?.de"),
        ("s3://bucket/part?.de?token=secret", "s3://bucket/part?.de"),
        ("--exclude=https://host/a?secret", "--exclude=https://host/a"),
        ("https://host:8/sr@latin.po", None),
        ("https://[::1]:8/sr@latin.po", None),
        ("hf://datasets/a/b@v1/c.tsv", None),
        ("(?i)https?://me:x@y", None),
        ("C://what?.de", None),
    ],
)
def test_secrets_are_taken_out(address, safe):
    assert without_secrets({"files": [address], "n": 1}) == {"files": [safe or address], "n": 1}


def test_a_file_is_fetched_once_for_each_version(web, cache):
    assert contents(f"{web.url}/a.de") == contents(f"{web.url}/a.de") == [TEXT]
    assert len(downloads(web)) == 1
    web.files["a.de"] = TEXT.upper()
    assert (contents(f"{web.url}/a.de"), kept(cache)) == ([TEXT.upper()], ["a.de"])


def test_with_no_version_a_file_is_fetched_again_for_each_run(web):
    web.has_versions = False
    with fetching_once():
        assert expanded(f"{web.url}/a.de") == expanded(f"{web.url}/a.de")
    assert len(downloads(web)) == 1
    web.files["a.de"] = TEXT.upper()
    assert contents(f"{web.url}/a.de") == [TEXT.upper()]


def test_a_new_signature_is_the_same_object_but_another_query_is_not(web):
    queries = ["id=1&X-Amz-Signature=a%2Fb%3D", "X-Amz-Signature=c&id=1", "id=2"]
    for query in queries:
        expanded(f"{web.url}/a.de?{query}")
    assert downloads(web) == [f"/a.de?{queries[0]}", "/a.de?id=2"]


def test_secrets_reach_the_server_and_not_the_disk(web, cache):
    [path] = expanded(web.url.replace("//", "//me:sec%2Fret@") + "/a.de?key=secret")
    login = f"Basic {base64.b64encode(b'me:sec/ret').decode()}"
    assert (web.requests[-1], shown(path)) == (
        ("HEAD", "/a.de?key=secret", login),
        f"{web.url}/a.de",
    )
    assert not shell(f"find {cache} | grep -i ret$; grep -r sec {cache}").stdout


def test_a_redirect_and_names_that_need_escaping(web, cache):
    web.files["../../grün es.de"] = "/a.de?sig=a%2Fb"
    assert contents(f"{web.url}/..%2F..%2Fgrün es.de") == [TEXT]
    assert (downloads(web)[-1], kept(cache)) == ("/a.de?sig=a%2Fb", ["grün es.de"])


def test_patterns_and_members(web):
    web.files = {f"p{n}.de.gz": gzip.compress(b"%d" % n) for n in (10, 2)} | {"p2.en": b"x"}
    assert list(map(gzip.decompress, contents(f"{web.url}/*.de.gz"))) == [b"2", b"10"]
    found = expanded(web.url.replace("//", "//me:secret@") + "/*.en")
    assert (list(map(shown, found)), bool(web.requests[-1][2])) == ([f"{web.url}/p2.en"], True)
    archive = shutil.make_archive("a", "gztar", base_dir=write("t.de", TEXT))
    web.files["a.tar.gz"] = Path(archive).read_bytes()
    found = expanded(f"{web.url}/a.tar.gz/*.de?key=secret")
    assert list(map(shown, found)) == [f"{web.url}/a.tar.gz/t.de"]


@pytest.mark.parametrize("fault", ["cut", "cut, with no length", 503, 429])
def test_a_passing_fault_is_retried(web, fault):
    web.faults = [fault] * 2
    assert contents(f"{web.url}/a.de") == [TEXT]


@pytest.mark.parametrize(
    ("name", "faults", "cause", "tries"),
    [
        ("a.de", ["cut"] * 9, "the download is cut short", 3),
        ("a.de", ["cut, with no length"] * 9, "the download is cut short", 3),
        ("a.de", [503] * 9, "503 Service Unavailable", 3),
        ("a.de", [403], "403 Forbidden", 1),
        ("a.de", ["change"], "changed while it was being fetched", 1),
        ("b.de", [], "404 Not Found", 1),
        ("page.de", [], "is a web page", 1),
        ("*.fr", [], "no file matches", 2),
    ],
)
def test_a_lasting_fault_is_named_and_nothing_is_kept(web, cache, name, faults, cause, tries):
    web.faults, web.files["page.de"] = faults, b"<!DOCTYPE html>\n<title>Sign in</title>"
    address = web.url.replace("//", "//me:secret@") + f"/{name}?key=secret"
    with pytest.raises(InputError, match=cause) as raised:
        expanded(address)
    assert (len(downloads(web)), kept(cache)) == (tries, [])
    assert f"{web.url}/{name}" in str(raised.value)
    assert "secret" not in "".join(traceback.format_exception(raised.value))


def test_a_server_that_is_not_there():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"a\.de: Cannot connect"):
            expanded(f"http://127.0.0.1:{unused.getsockname()[1]}/a.de?key=secret")


@pytest.mark.parametrize(
    ("address", "missing", "message"),
    [
        ("gs://bucket/a.de", "gcsfs", "^gs:// needs gcsfs: pip install gcsfs$"),
        ("http://127.0.0.1/a.de", "aiohttp", "extra 'remote'"),
        ("ftp://me:secret@127.0.0.1/a.de", "ftplib", "^ftp://127.0.0.1/a.de: .* https, s3, gs"),
        ("s3://key:secret@bucket/a.de", "s3fs", "^s3://bucket/a.de: give the keys as s3fs"),
    ],
)
def test_what_cannot_be_fetched(monkeypatch, address, missing, message):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(SettingsError, match=message):
        expanded(address)


@pytest.fixture
def s3(request):
    if not (endpoint := os.environ.get("TEST_S3_ENDPOINT")):
        pytest.skip("needs the server that scripts/test-with-s3 starts")
    import s3fs

    store = s3fs.S3FileSystem(
        endpoint_url=endpoint, skip_instance_cache=True, config_kwargs={"signature_version": "s3v4"}
    )
    store.mkdir(bucket := f"test-{os.urandom(4).hex()}")
    for name in "p2.de", "p10.de", "p2.en", "deep/p3.de":
        store.pipe(f"{bucket}/{name}", name.encode())
    return store, bucket


def test_s3_patterns_and_versions(s3):
    store, bucket = s3
    assert contents(f"s3://{bucket}/*.de") == [b"p2.de", b"p10.de"]
    assert contents(f"s3://{bucket}/**/p?.de") == [b"deep/p3.de", b"p2.de"]
    [path] = expanded(f"s3://{bucket}/p2.de")
    write(path, "cache")
    assert (shown(path), contents(shown(path))) == (f"s3://{bucket}/p2.de", [b"cache"])
    store.pipe(f"{bucket}/p2.de", b"newer")
    assert contents(shown(path)) == [b"newer"]


def test_s3_by_a_signed_address(s3):
    store, bucket = s3
    store.pipe(name := f"{bucket}/a b+ü.de", TEXT)
    assert contents(store.url(name)) == [TEXT]
    assert expanded(store.url(name, expires=60)) == expanded(store.url(name, expires=99))
    with pytest.raises(InputError, match=r"\.de: the server answers 403 Forbidden$"):
        expanded(store.url(name).partition("?")[0])


def test_s3_faults(s3, monkeypatch):
    for name, cause in (
        ("none.de", "no such file"),
        ("deep", "a folder"),
        ("*.fr", "no file matches"),
    ):
        with pytest.raises(InputError, match=cause):
            expanded(f"s3://{s3[1]}/{name}")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match="Forbidden"):
        expanded(f"s3://{s3[1]}/p2.de")


def test_a_login_comes_from_the_address_or_else_from_netrc(web, monkeypatch):
    monkeypatch.setenv("NETRC", write("netrc", "machine 127.0.0.1 login me password kept"))
    for typed, sent in ("", b"me:kept"), ("me:typed@", b"me:typed"):
        expanded(web.url.replace("//", f"//{typed}") + "/a.de")
        assert web.requests[-1][2] == f"Basic {base64.b64encode(sent).decode()}"


def test_a_data_set_on_a_hub(web):
    listing = [{"type": "file", "path": f"p{n}.de", "size": 2, "oid": f"v{n}"} for n in (10, 2)]
    for name in "", "/revision/main":
        web.files[f"api/datasets/me/set{name}"] = b'{"id": "me/set"}'
    commit = {"id": "1", "title": "", "message": "", "authors": [], "date": "2025-01-01T00:00:00Z"}
    web.files["api/datasets/me/set/commits/main"] = json.dumps([commit]).encode()  # older clients
    web.files["api/datasets/me/set/tree/main"] = json.dumps(listing).encode()
    web.files |= {f"datasets/me/set/resolve/main/p{n}.de": b"%2d" % n for n in (10, 2)}
    program = "import sys, tests.files.test_remote as t; print(*t.contents(sys.argv[1]))"
    settings = {"HF_ENDPOINT": web.url, "HF_HOME": "hub", "HF_TOKEN": "", "PYTHONPATH": str(ROOT)}
    result = shell(f"python -c '{program}' 'hf://datasets/me/set/*.de'", env=settings)
    assert result.stdout == b"b' 2' b'10'\n", result.stderr.decode()
