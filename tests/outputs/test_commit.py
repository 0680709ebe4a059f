import os
from pathlib import Path

import pytest

from corpusclean import Output, Pipeline, SettingsError
from corpusclean.outputs.commit import Commit
from tests.helpers import SAMPLE, write

pytestmark = pytest.mark.usefixtures("folder")


def mode_of(path):
    return os.stat(path).st_mode & 0o777


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("mode", [0o600, 0o444, 0o666])
def test_a_replaced_file_keeps_its_mode(mode, sync):
    os.chmod(write("old", "before"), mode)
    with (commit := Commit(None, ["old", "new"], sync)).opened():
        for name in ("old", "new"):
            write(commit.place(name), "after")
        assert not mode_of(commit.place("old")) & ~mode & 0o077
        commit.finish()
    assert (mode_of("old"), Path("old").read_text()) == (mode, "after")
    assert mode_of("new") == mode_of(write("plain", ""))


@pytest.mark.parametrize(
    ("files", "output"),
    [
        (["a\0.tsv"], {}),
        (["a\0*"], {}),
        (SAMPLE, {"stem": "a\0"}),
        (SAMPLE, {"stem": "a", "html": "\0"}),
    ],
)
def test_a_nul_in_a_path(files, output):
    with pytest.raises(SettingsError, match="NUL"):
        Pipeline().run(*files, output=Output(**output))
