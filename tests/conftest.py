from pathlib import Path

import pytest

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
