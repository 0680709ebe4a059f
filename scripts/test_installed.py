"""Run the main jobs with the corpusclean that is installed, with no extras, on any system.

Prints a digest of all the text that they write, which must not depend on how it was installed.
"""

import argparse
import hashlib
import shutil
import subprocess
import sysconfig
import tempfile
from contextlib import chdir
from importlib import resources
from pathlib import Path

from corpusclean.text.compiled import compiled_module
from corpusclean.text.scans import SCAN

SAMPLE = Path(__file__).resolve().parents[1] / "data" / "sample"
JOBS = [
    "corpusclean -q --max-len 1024 train.de train.en",
    "corpusclean -q --preset web --html page.html -o web train.de train.en",
    "corpusclean -q --dedup --shuffle --split dev=9 -j 2 -o set large.tar.gz",
    "clean-corpus-n train de en moses 1 80",
]


def run(line: str, status: int = 0) -> str:
    program, *arguments = line.split()
    command = [Path(sysconfig.get_path("scripts"), program), *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == status, f"{line}\n{done.stderr}"
    return done.stderr


def write_inputs() -> None:
    Path("large").mkdir()
    for name in "train.de", "train.en":
        lines = Path(shutil.copy(SAMPLE / name, name)).read_bytes().splitlines()
        numbered = (b"%b %d\n" % (line, number) for number in range(1500) for line in lines)
        Path("large", name).write_bytes(b"".join(numbered))
    shutil.make_archive("large", "gztar", "large")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", choices=["compiled", "NumPy"], help="the one that must be in use")
    scan = parser.parse_args().scan
    assert scan == SCAN
    for name in "quality._loops", "alignment._links":
        assert (compiled_module(f"corpusclean.{name}") is not None) == (scan == "compiled"), name
    assert resources.files("corpusclean").joinpath("py.typed").is_file()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        for job in JOBS:
            run(job)
        [message] = run("corpusclean --out-format parquet -o t train.de train.en", 2).splitlines()
        assert "extra 'parquet'" in message, message
        for name in "train.clean.de", "web.de", "page.html", "set.dev.de", "moses.de":
            assert Path(name).stat().st_size, name
        texts = sorted([*Path().glob("*.de"), *Path().glob("*.en")])
        print(hashlib.sha256(b"".join(path.read_bytes() for path in texts)).hexdigest())


if __name__ == "__main__":
    main()
