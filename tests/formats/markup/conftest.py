import pytest

from tests.helpers import cli, lines, reasons


@pytest.fixture
def cleaned(folder):
    """A function that runs the command, and gives the kept pairs and the rejections' reasons."""

    def run(*arguments):
        result = cli(*arguments, "-o", "out", "--out-src", "src", "--out-tgt", "tgt")
        assert result.exit_code == 0, result.stderr
        return list(zip(lines("src"), lines("tgt"), strict=True)), reasons("out")

    return run
