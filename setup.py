"""The compiled modules. They are optional: without a compiler, NumPy does the same work."""

from pathlib import Path

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(".".join(path.with_suffix("").parts), [path.as_posix()], optional=True)
        for path in sorted(Path("corpusclean").rglob("_*.c"))
    ]
)
