"""Finds the compilers, and what tells one build of them from another, without importing them."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import site
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .failures import Failure
from .values import Json

# The variables through which Triton and cuTile can be told to compile differently, and those among them
# that only say where files go.
TRITON_VARIABLES = ("TRITON_", "PTXAS_", "LLVM_", "MLIR_", "DISABLE_", "USE_IR_LOC")
CUTILE_VARIABLES = ("CUDA_TILE_", "EXPERIMENTAL_CUDA_TILE_")
PLACES = ("_DIR", "_HOME")

TRITON_FILES = (
    "*.py",
    "_C/libtriton*",
    "backends/*.py",
    "backends/nvidia/*.py",
    "backends/nvidia/bin/ptxas*",
    "backends/nvidia/lib/*.bc",
    "compiler",
    "experimental",
    "language",
    "runtime",
)
TRITON_OVERRIDES = (
    "TRITON_PTXAS_PATH",
    "TRITON_PTXAS_BLACKWELL_PATH",
    "TRITON_LIBDEVICE_PATH",
    "TRITON_OVERRIDE_DIR",
    "LLVM_PASS_PLUGIN_PATH",
)
NVCC_FILES = ("bin/nvcc", "bin/ptxas", "nvvm/bin/cicc", "nvvm/libdevice")
TILEIRAS_FILES = ("bin/tileiras", "bin/ptxas", "lib/libnvvm.so*", "nvvm/lib64/libnvvm.so", "nvvm/libdevice")


@dataclass
class Installation:
    version: str
    files: list[Path]  # and folders
    extra: str = ""  # whatever else decides the compiler's output

    def answer(self) -> Json:
        return {"version": self.version, "files": [str(file) for file in self.files], "extra": self.extra}


def package_folder(name: str) -> Path:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError:
        spec = None
    if spec is None or spec.origin is None:
        raise Failure("unsupported", f"{sys.executable} has no package {name}")
    return Path(spec.origin).parent


def version_of(*distributions: str) -> str:
    for name in distributions:
        try:
            return importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return "of an unknown version"


def matching(folder: Path, globs: tuple[str, ...]) -> list[Path]:
    return [path for glob in globs for path in sorted(folder.glob(glob))]


def sources_of(package: str) -> list[Path]:
    return matching(package_folder(package), ("**/*.py",))


def settings_hash(variables: tuple[str, ...], *modules: str) -> str:
    """The bridge chooses a kernel's hints, so its source is part of the compiler."""
    digest = hashlib.sha256()
    for name in (*modules, "arguments", "port_module", "slots", "values"):
        digest.update(Path(__file__).with_name(f"{name}.py").read_bytes())
    for name, value in sorted(os.environ.items()):
        if name.startswith(variables) and not name.endswith(PLACES):
            digest.update(f"{name}={value}\0".encode())
    return digest.hexdigest()


def find_tileiras() -> Path:
    """As cuTile would, and also in the folder that `make extras` keeps apart from PyTorch's own CUDA."""
    folders = [
        package_folder("cuda.tile").parent.parent / "nvidia/cu13/bin",
        Path(sys.prefix, "tileiras/bin"),
        *os.get_exec_path(),
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin"),
    ]
    found = shutil.which("tileiras", path=os.pathsep.join(map(str, folders)))
    if found is None:
        raise Failure("unsupported", "cuTile's back end, tileiras, is not installed")
    return Path(found).resolve()


def locate_triton() -> Installation:
    files = matching(package_folder("triton"), TRITON_FILES)
    files += [Path(os.environ[name]) for name in TRITON_OVERRIDES if name in os.environ]
    version = version_of("triton", "pytorch-triton")
    return Installation(
        f"Triton {version}", files, settings_hash(TRITON_VARIABLES, "triton_compiler", "gluon_compiler")
    )


def locate_cutile() -> Installation:
    tileiras = find_tileiras()
    banner = subprocess.run([tileiras, "--version"], capture_output=True, text=True, check=False).stdout
    release = banner.partition(", V")[2].split()[:1] or ["of an unknown version"]
    return Installation(
        f"cuTile {version_of('cuda-tile')}, tileiras {release[0]}",
        [package_folder("cuda.tile"), *matching(tileiras.parent.parent, TILEIRAS_FILES)],
        settings_hash(CUTILE_VARIABLES, "cutile_compiler"),
    )


def locate_torch() -> Installation:
    # isokern stores nothing that PyTorch makes, so it need not hash gigabytes of libraries.
    return Installation(f"PyTorch {version_of('torch')}", [package_folder("torch") / "version.py"])


def locate_gluon() -> Installation:
    triton = locate_triton()
    if not (package_folder("triton") / "experimental/gluon").is_dir():
        raise Failure("unsupported", f"{triton.version} has no Gluon")
    return Installation(f"Gluon of {triton.version}", triton.files, triton.extra)


def locate_helion() -> Installation:
    triton = locate_triton()
    return Installation(
        f"Helion {version_of('helion')}, {triton.version}",
        [*sources_of("helion"), *locate_torch().files, *triton.files],
        triton.extra + settings_hash(("HELION_",), "helion_compiler"),
    )


def find_nvcc() -> Path:
    """The one that isokern itself would use."""
    if not (nvcc := os.environ.get("ISOKERN_NVCC")):
        raise Failure("unsupported", "nvcc is not installed")
    return Path(nvcc).resolve()


def locate_tilelang() -> Installation:
    files = sources_of("tilelang") + matching(package_folder("tilelang"), ("lib", "src"))
    files += matching(find_nvcc().parent.parent, NVCC_FILES)
    extra = settings_hash(("TILELANG_", "NVCC_"), "tilelang_compiler")
    return Installation(f"TileLang {version_of('tilelang')}", files, extra)


def locate_cute() -> Installation:
    files = sources_of("cutlass") + matching(package_folder("cutlass"), ("_mlir/_mlir_libs/*.so",))
    if not (package_folder("cutlass") / "cute").is_dir():
        raise Failure("unsupported", "the package cutlass here is not the CuTe DSL")
    extra = settings_hash(("CUTE_DSL_",), "cute_compiler")
    return Installation(f"CuTe DSL {version_of('nvidia-cutlass-dsl')}", files, extra)


LOCATORS = {
    "triton": locate_triton,
    "cutile": locate_cutile,
    "gluon": locate_gluon,
    "tilelang": locate_tilelang,
    "cute": locate_cute,
    "helion": locate_helion,
    "torch": locate_torch,
}


@functools.cache
def reach(compiler: str) -> None:
    """Puts a language that `isokern setup` has installed on the path, after this Python's own packages."""
    folder = Path(os.environ.get("ISOKERN_LANGUAGES", "/nonexistent"), compiler)
    stamp = folder / ".done"
    if stamp.exists() and stamp.read_text().strip() == sys.implementation.cache_tag:
        site.addsitedir(str(folder))


def locate(compiler: str) -> Installation:
    reach(compiler)
    return LOCATORS[compiler]()
