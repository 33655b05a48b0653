"""Where the compilers keep their own files."""

import contextlib
import functools
import hashlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .failures import Failure
from .installations import locate_triton, matching, package_folder

SCRATCH = Path(tempfile.gettempdir(), f"isokern-{secrets.token_hex(8)}")


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Empty for each compilation, and gone after it: an idle helper is killed, and cannot tidy up then."""
    SCRATCH.mkdir(mode=0o700)
    try:
        yield SCRATCH
    finally:
        shutil.rmtree(SCRATCH, ignore_errors=True)


def build_stamp() -> str:
    """Inductor's keys know ptxas and PyTorch's libraries only by version, which a local rebuild keeps."""
    files = matching(package_folder("torch"), ("version.py", "bin/ptxas", "lib/libtorch*.so"))
    # They also overlook some of the environment variables that change its code.
    digest = hashlib.sha256(os.environ.get("ISOKERN_CODE_VARIABLES", "").encode())
    with contextlib.suppress(Failure):  # Eager PyTorch needs no Triton.
        triton = locate_triton()
        files += triton.files
        digest.update(triton.extra.encode())
    for file in filter(Path.is_file, files):
        status = file.stat()
        digest.update(f"{file.resolve()} {status.st_size} {status.st_ctime_ns}\0".encode())
    return digest.hexdigest()[:16]


def lacks_bytecode(package: str) -> bool:
    return not (package_folder(package) / "__pycache__").is_dir()


def can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


def torch_cache() -> Path:
    """The helpers and the worker each work this out, and must agree."""
    stamp = build_stamp()
    chosen = os.environ.get("ISOKERN_PYTHON_CACHE")
    if chosen and can_write(Path(chosen, stamp)):
        return Path(chosen, stamp)
    fallback = Path(tempfile.gettempdir(), f"isokern-python-{os.getuid()}")
    fallback.mkdir(mode=0o700, exist_ok=True)
    if fallback.lstat().st_uid != os.getuid():  # Inductor runs the code that it finds in its cache.
        raise Failure("unsupported", f"the cache cannot be written, and {fallback} is another user's")
    if chosen:
        print(f"{chosen} cannot be written; PyTorch's cache is in {fallback}", file=sys.stderr)
    return fallback / stamp


@functools.cache
def use_own_torch_cache() -> None:
    """For isokern's own processes, before they import Inductor, which reads these variables then."""
    cache = torch_cache()
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache / "inductor")
    os.environ["TRITON_CACHE_DIR"] = str(cache / "triton")
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # isokern already runs a helper on each core.
    # Some installers compile no bytecode, and then every process would compile all of PyTorch's source again.
    if lacks_bytecode("torch"):
        sys.pycache_prefix, sys.dont_write_bytecode = str(cache / "bytecode"), False
