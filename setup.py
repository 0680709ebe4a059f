"""The compiled modules. They are optional: without a compiler, NumPy does the same work.

They use only Python 3.11's stable ABI, so one wheel for a platform serves every later Python.
"""

import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup

HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
# auditwheel refuses a module that names no C library, as one that calls none otherwise would.
LINK_ARGUMENTS = ["-Wl,--no-as-needed"] if sys.platform == "linux" else []

setup(
    ext_modules=[
        Extension(
            ".".join(path.with_suffix("").parts),
            [path.as_posix()],
            depends=[header.as_posix() for header in sorted(Path("corpusclean").rglob("*.h"))],
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if HAS_STABLE_ABI else [],
            py_limited_api=HAS_STABLE_ABI,
            extra_link_args=LINK_ARGUMENTS,
            optional=True,
        )
        for path in sorted(Path("corpusclean").rglob("_*.c"))
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if HAS_STABLE_ABI else {},
)
