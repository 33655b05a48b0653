"""Tells a user's own modules, which may be edited at any time, from those that are installed."""

import functools
import site
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType

# Those who work on these have them in a checkout, and they are still far too large to be copied.
FRAMEWORKS = ("isokern", "torch", "triton")

_modules_before: set[str] = set()
_path_before: list[str] = []


@functools.cache
def library_folders() -> tuple[str, ...]:
    standard = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib")]
    return tuple(f"{folder}/" for folder in [*standard, *site.getsitepackages(), site.getusersitepackages()])


def file_of(module: ModuleType) -> str:
    """A namespace package has only folders, and a module that is built in has neither."""
    names = vars(module)
    is_namespace = names.get("__spec__") is not None and names["__spec__"].origin is None
    return str(names.get("__file__") or next(iter(names.get("__path__", []) if is_namespace else []), ""))


def is_own(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    package = str(vars(module).get("__name__")).partition(".")[0]
    if package == "__main__":
        return True
    file = file_of(module)
    is_installed = file.startswith(library_folders()) or "/site-packages/" in file
    return file != "" and package not in FRAMEWORKS and not is_installed


def is_extension(module: ModuleType) -> bool:
    return file_of(module).endswith(tuple(EXTENSION_SUFFIXES))


def look_in(folders: list[str]) -> None:
    """Lets a candidate import from where its interpreter does, until `forget_own_modules`."""
    if not _path_before:
        _modules_before.update(sys.modules)
        _path_before.extend(sys.path)
    sys.path += [folder for folder in folders if folder not in sys.path]


def forget_own_modules() -> None:
    if not _path_before:
        return
    # All are found first: a namespace package asks its parent for its folders.
    for name in [name for name in sys.modules.keys() - _modules_before if is_own(sys.modules[name])]:
        del sys.modules[name]
    sys.path[:] = _path_before
    sys.path_importer_cache.clear()
    _modules_before.clear()
    _path_before.clear()
