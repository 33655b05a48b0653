"""Finds the `isokern` command that belongs to this package, and what it needs of this environment."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# In a wheel, after `make install`, and in a checkout.
HOMES = (PACKAGE / "_home", PACKAGE.parents[1], PACKAGE.parents[1] / "build")


class Error(Exception):
    """A misuse or a broken environment. A candidate's own failure is a result, and no Error."""


def command() -> Path:
    for file in (home / "bin/isokern" for home in HOMES):
        if file.is_file():
            return file
    raise Error(f"{PACKAGE} has no isokern command beside it; run 'make build', or install it with pip")


def environment() -> dict[str, str]:
    """Lets the command use this interpreter's packages, NVIDIA's wheels among them."""
    wheels = [str(folder) for entry in sys.path for folder in Path(entry).absolute().glob("nvidia/cu[0-9]*")]
    # An environment with neither leaves the compilers to `isokern setup extras`.
    has_compilers = any(map(importlib.util.find_spec, ("torch", "triton")))
    python = {"ISOKERN_PYTHON": sys.executable} if has_compilers else {}
    return {**python, "ISOKERN_CUDA_WHEELS": os.pathsep.join(wheels), **os.environ}


def main() -> None:
    """What pip installs as `isokern`."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    os.execve(command(), ["isokern", *sys.argv[1:]], environment())
