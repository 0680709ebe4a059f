from pathlib import Path

import pytest

from tests.helpers import numbered_pairs, write_pairs

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real, public data, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs real data in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Blocks of a few lines, so that a small corpus crosses many borders and starts workers."""
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_BYTES", 256)
    monkeypatch.setattr("corpusclean.files.line_reader.BLOCK_LINES", 16)


@pytest.fixture
def pairs(folder):
    """Forty clean pairs, which are also in a.de and a.en."""
    write_pairs(pairs := numbered_pairs(40))
    return pairs
