import pytest

from corpusclean.text import compiled


@pytest.fixture(params=["compiled", "NumPy"])
def either_scan(request, monkeypatch):
    if request.param == "NumPy":
        monkeypatch.setattr(compiled, "scan", None)
