"""Runs a port's source as a module, and leaves nothing of it behind for the next port to find."""

import contextlib
import importlib.abc
import importlib.machinery
import itertools
import linecache
import os
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType

from .failures import Failure, located
from .values import Json

_serial_numbers = itertools.count()


class HelperFinder(importlib.abc.MetaPathFinder):
    """Finds the modules that ports share. It is asked last, so that a triton.py never hides the package."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = folders
        self.found: set[str] = set()

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        # The helpers in an include folder's isokern/ share their package's name with this one.
        package = fullname.rpartition(".")[0]
        if package not in ("", "isokern") or fullname in ("triton", "tilelang", "helion"):
            return None
        folders = [os.path.join(folder, package) for folder in self.folders]
        spec = importlib.machinery.PathFinder.find_spec(fullname, folders)
        if spec is not None:
            self.found.add(fullname)
        return spec

    def forget(self) -> None:
        for found in self.found:
            for name in [name for name in sys.modules if f"{name}.".startswith(f"{found}.")]:
                del sys.modules[name]
            package, _, member = found.rpartition(".")
            if package:
                vars(sys.modules[package]).pop(member, None)


def execute(module: ModuleType, file: str, source: str) -> None:
    # Triton and cuTile read a kernel back through `inspect`. They must get the source that was hashed, not
    # what is on disk by now; an entry with no date is one that linecache never refreshes.
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    module.__file__ = file
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise Failure("compile_error", located(error, file)) from error


@contextlib.contextmanager
def port_module(port: Json) -> Iterator[ModuleType]:
    """`port` has a "file", its "source", and the "folders" that it may import from."""
    module = ModuleType(f"isokern_port_{next(_serial_numbers)}")
    finder = HelperFinder(port["folders"])
    sys.modules[module.__name__] = module
    sys.meta_path.append(finder)
    importlib.invalidate_caches()
    # Bytecode is checked only against a size and a date in seconds, so an edited helper could go unnoticed.
    no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        execute(module, port["file"], port["source"])
        yield module
    finally:
        sys.dont_write_bytecode = no_bytecode
        sys.meta_path.remove(finder)
        finder.forget()
        del sys.modules[module.__name__]
        linecache.cache.pop(port["file"], None)
