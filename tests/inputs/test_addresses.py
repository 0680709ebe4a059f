"""Whole runs on addresses. Fetching itself is tested in tests/files/test_remote.py."""

import os
import shutil
from pathlib import Path

import pytest

from corpusclean import Pipeline
from tests.files.test_remote import cache, downloads, web  # noqa: F401
from tests.helpers import cli, lines, noisy_pairs, read_pairs, read_report, write, write_pairs

PAIRS = noisy_pairs(300)
OPTIONS = "--dedup", "--origin", "--html", "page.html", "--side-file"


@pytest.fixture
def site(web):  # noqa: F811
    """A server with a corpus, and the function that gives a file's address with secrets."""
    names = [*write_pairs(PAIRS), write("a.ids", "id\n" * len(PAIRS)), write("t.txt", PAIRS[0][0])]
    os.mkdir("local")
    web.files = {name: Path(shutil.move(name, "local")).read_bytes() for name in names}
    return web, lambda name: web.url.replace("//", "//me:hush@") + f"/{name}?key=hush.txt"


def assert_only_addresses_are_shown(*said):
    written = [path.read_text() for path in Path().glob("*.*") if path.is_file()]
    for text in *said, *written:
        assert "hush" not in text
        assert os.environ["XDG_CACHE_HOME"] not in text


def test_the_result_is_that_of_the_downloaded_files(site):
    server, address = site
    cli("local/a.de", "local/a.en", "--exclude", "local/t.txt", "--dedup")
    arguments = address("a.de"), address("a.en"), f"--exclude={address('t.txt')}", *OPTIONS
    results = [cli(*arguments, address("a.ids"), *more) for more in ([], [], ["--explain", 1])]
    assert [result.exit_code for result in results] == [0, 0, 0], results[0].stderr
    assert (read_pairs(), len(downloads(server))) == (read_pairs("local/a.clean"), 4)
    assert f"{server.url}/a.de" in read_report()["inputs"]
    assert f"{server.url}/a.de" in lines("a.clean.origin.tsv")[-1]
    printed = cli(*arguments, address("a.ids"), "--print-config").stdout
    assert f"{server.url}/t.txt" in printed
    assert_only_addresses_are_shown(printed, *(result.output for result in results))


def test_a_recipe_at_an_address_reuses_its_work_until_an_object_changes(site):
    server, address = site
    recipe = f'corpus = [{{name = "far", files = ["{address("a.de")}", "{address("a.en")}"]}}]'
    server.files["r.toml"] = f'{recipe}\noutput = {{stem = "set", html = "page.html"}}'.encode()
    said = [cli("--config", address("r.toml")).stderr for _ in range(2)]
    server.files["a.en"] = server.files["a.en"].upper()
    said.append(cli("--config", address("r.toml")).stderr)
    assert ["reused far" in text for text in said] == [False, True, False], said
    assert lines("set.en")[0].isupper()
    assert_only_addresses_are_shown(*said)


def test_many_parts_and_an_archive_through_the_library(site):
    server, address = site
    server.has_versions = False
    server.files["a.tgz"] = Path(shutil.make_archive("local/all", "gztar", "local")).read_bytes()
    report = Pipeline().run(address("a.tgz/a.de"), address("a.tgz/a.en"))
    assert (report.read, len(downloads(server))) == (len(PAIRS), 1)
    server.files |= {"b.de": server.files["a.de"], "b.en": server.files["a.en"]}
    report = Pipeline().run(f"{server.url}/*.de", f"{server.url}/*.en", output="parts")
    assert f"{server.url}/b.de" in lines("parts.rejected.jsonl")[-1]
    assert_only_addresses_are_shown(report.to_json())


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["a.de", "t.txt"], 3),
        (["a.de", "none.en"], 3),
        (["a.de"], 3),
        (["a.de", "a.en", "t.txt"], 2),
        (["a.de", "a.en", "--src-lang=en", "--tgt-lang=de"], 2),
        (["a.de", "a.en", "-o", "out.tsv"], 2),
        (["a.de", "a.en", "--config", "a.ids"], 2),
        (["a.de", "a.en", "--vocab", "t.txt"], 2),
    ],
)
def test_errors_show_the_address_without_its_secrets(site, arguments, status):
    server, address = site
    result = cli(*(word if word.startswith("-") else address(word) for word in arguments))
    assert (result.exit_code, os.listdir()) == (status, ["local"]), result.stderr
    assert server.url in result.stderr
    assert_only_addresses_are_shown(result.output)


def test_an_address_with_another_query_is_another_input(site):
    server, _ = site
    statuses = [
        cli(f"{server.url}/a.de?id={number}", f"{server.url}/a.en?id={number}").exit_code
        for number in (1, 1, 2)
    ]
    assert statuses == [0, 0, 2]
