import bz2
import gzip
import io
import lzma
import os
import tarfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from corpusclean.files import archives
from tests.helpers import cli, lines, numbered_pairs, read_pairs, write

pytestmark = pytest.mark.usefixtures("folder")
PAIRS = numbered_pairs(300)
DE, EN = ("".join(f"{pair[side]}\n" for pair in PAIRS) for side in (0, 1))
PACKERS = {
    "tar": bytes,
    "tar.gz": gzip.compress,
    "TGZ": gzip.compress,
    "tar.bz2": bz2.compress,
    "txz": lzma.compress,
    "tar.zst": archives.zstd().compress,
}


def header(name, **fields):
    member = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(member, field, value)
    return member


def tar_of(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as tar:
        for name, content in members.items():
            if isinstance(content, dict):
                tar.addfile(header(name, **content))
            else:
                data = content if isinstance(content, bytes) else content.encode()
                tar.addfile(header(name, size=len(data)), io.BytesIO(data))
    return file.getvalue()


def packed(members, kind):
    if kind != "zip":
        return write(f"a.{kind}", PACKERS[kind](tar_of(members)))
    with ZipFile("a.zip", "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "a.zip"


def failure(*arguments):
    before = os.listdir()
    result = cli(*arguments)
    assert (result.exit_code, os.listdir()) == (3, before)
    return result.stderr


@pytest.mark.parametrize("kind", PACKERS)
def test_a_tar_is_read_like_a_zip(kind):
    members = {"./d": {"type": tarfile.DIRTYPE}, "./d/README": "x", "./d/._t.de-en.de": "\0"}
    archive = packed(members | {"./d/t.de-en.en": EN, "./d/t.de-en.de": DE}, kind)
    assert f"{archive}/d/t.de-en.de" in cli(archive).stderr
    assert read_pairs("t.de-en.clean") == PAIRS


def test_members_by_pattern_compressed_and_with_several_workers(tiny_blocks):
    members = {f"p{n}.de.gz": gzip.compress(f"{n} {DE}".encode()) for n in (10, 2)}
    archive = packed(members | {"p2.en": EN, "p10.en": EN}, "tar.gz")
    cli(f"{archive}/*.de.gz", f"{archive}/./*.en", "-j2", "--out-src", "o.de", "--out-tgt", "o.en")
    assert Path("o.de").read_text() == f"2 {DE}10 {DE}"


@pytest.mark.parametrize("kind", ["tar", "tar.gz"])
def test_parquet_which_is_read_from_its_end(kind):
    import pyarrow as pa
    from pyarrow import parquet

    parquet.write_table(pa.table({"de": DE.splitlines(), "en": EN.splitlines()}), "t.parquet")
    cli(packed({"t.parquet": Path("t.parquet").read_bytes()}, kind), "-o", "o.tsv")
    assert lines("o.tsv")[-300:] == list(map("\t".join, PAIRS))


def test_one_language_pair_of_many_as_wmt_packs_them():
    members = {f"e.{code}-en.{side}": "x\n" for code in ("cs", "fr") for side in (code, "en")}
    members |= {"e.de-en.de": DE, "e.de-en.en": EN, "e.en": "only English\n"}
    archive = packed(members, "tar.gz")
    assert "e.cs-en.cs" in failure(archive)
    cli(archive, "--src-lang", "de", "--tgt-lang", "en", "-o", "o")
    assert read_pairs("o") == PAIRS
    archive = packed(members | {"more_de.de": DE, "more_en.en": EN}, "tar.gz")
    assert "cannot tell" in failure(archive, "--src-lang", "de", "--tgt-lang", "en")


@pytest.mark.parametrize("code", ["ze_en", "sr@latin", "en", "qqqq_x"])
@pytest.mark.parametrize("folder_name", ["", "data\\moses\\"])
def test_opus_codes_and_what_windows_adds(code, folder_name):
    members = {f"S.de-{code}.{code}": EN, f"S.de-{code}.de": DE, f"S.de-{code}.ids": "1"}
    members |= {"README": "x", "desktop.ini": "[x]", "Thumbs.db": "\0", "empty\\": ""}
    archive = packed({folder_name + name: text for name, text in members.items()}, "zip")
    cli(archive, "--out-src", "o.1", "--out-tgt", "o.2")
    assert list(zip(lines("o.1"), lines("o.2"), strict=True)) == PAIRS


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
@pytest.mark.parametrize("start", ["../../", "/", "..\\", "C:\\x\\"])
def test_names_are_not_paths(folder, kind, start):
    os.makedirs("x/y")
    os.rename(packed({f"{start}t.de": DE, f"{start}t.en": EN}, kind), archive := f"x/y/a.{kind}")
    cli(archive)
    assert read_pairs("x/y/t.clean") == PAIRS
    assert {path.parent for path in folder.rglob("t.*")} == {folder / "x/y"}


def test_on_windows_no_output_is_named_like_a_device(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    names = list(map(archives.file_name, ["d/AUX.de", "nul", "context.de"]))
    assert names == ["_AUX.de", "_nul", "context.de"]


def test_links_lead_only_to_other_members():
    outside = {"type": tarfile.SYMTYPE, "linkname": os.path.abspath(write("outside", EN))}
    members = {"d/t.de": DE, "t.en": EN, "d/out.en": outside}
    members["d/soft.en"] = {"type": tarfile.SYMTYPE, "linkname": "../t.en"}
    members["d/hard.en"] = {"type": tarfile.LNKTYPE, "linkname": "./t.en"}
    archive = packed(members, "tar.gz")
    assert "no such member" in failure(f"{archive}/d/t.de", f"{archive}/d/out.en")
    for name in "soft", "hard":
        cli(f"{archive}/d/t.de", f"{archive}/d/{name}.en", "-o", name)
        assert read_pairs(name) == PAIRS


@pytest.mark.parametrize("kind", ["tar", "tar.gz"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda tar: tar[:1024],  # between two members
        lambda tar: tar[:1100],
        lambda tar: tar[:1537],
        lambda tar: tar[:1024] + b"?" + tar[1025:],
        lambda tar: tar + tar,
        lambda tar: b"",
    ],
)
def test_damage_never_passes_for_the_end(kind, damage):
    tar = tar_of({"1.tsv": "ja\tyes\n", "2.tsv": "nein\tno\n"})
    assert "corrupt" in failure(write(f"a.{kind}", PACKERS[kind](damage(tar))) + "/*.tsv")


def test_the_checksum_of_a_compressed_tar_is_read():
    data = gzip.compress(tar_of({"t.de": DE, "t.en": EN}) + bytes(1 << 21))
    assert "corrupt" in failure(write("a.tgz", data[:-8] + b"\1\2\3\4" + data[-4:]))


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_limits(monkeypatch, kind):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED_BYTES", 1 << 16)
    assert "over 5 members" in failure(packed({f"{n}.tsv": "" for n in range(6)}, kind))
    assert "over 200 times its size" in failure(packed({"t.tsv": "\n" * 10**6}, kind))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"size": 1 << 40}, "times its size"),
        ({"size": 1 << 29, "type": b"x"}, "header is too long"),
    ],
)
def test_a_size_is_refused_before_it_is_read(fields, cause):
    data = header("t.tsv", **fields).tobuf(tarfile.GNU_FORMAT)
    assert cause in failure(write("a.tgz", gzip.compress(data)))


def test_a_tar_is_unpacked_once_however_many_members_it_has(monkeypatch):
    opened, real = [], archives.decompressing
    monkeypatch.setattr(archives, "decompressing", lambda *file: opened.append(1) or real(*file))
    archive = packed({f"{n}.tsv": "{}\t{}\n".format(*PAIRS[n]) for n in range(30)}, "tar.gz")
    cli(f"{archive}/*.tsv", "-o", "o.tsv")
    assert (lines("o.tsv"), opened) == (list(map("\t".join, PAIRS[:30])), [1])
