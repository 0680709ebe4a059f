import pytest

from tests.alignment.support import WINDOW


@pytest.fixture
def small_windows(monkeypatch):
    """So that a few thousand lines cross their borders."""
    for module in "aligner", "sides", "reader", "parting":
        monkeypatch.setattr(f"corpusclean.alignment.{module}.WINDOW", WINDOW)
