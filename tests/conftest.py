from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real, public data, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs real data in ../shared/data")
    return SHARED_DATA
