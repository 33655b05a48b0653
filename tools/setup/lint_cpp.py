"""Runs clang-format and clang-tidy on every C++ file of the project.

    lint_cpp.py BUILD      check
    lint_cpp.py --format   rewrite the files

A file that has passed clang-tidy is remembered outside the clone, by the contents of everything that it
includes, so only what has changed is checked again.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "isokern-tools" / "clang-tidy"
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def project_files() -> list[str]:
    globs = ["*.cpp", "*.hpp", "*.h", "*.cu", "*.cuh"]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *globs]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    return [name for name in names if (ROOT / name).exists()]


@cache
def with_includes(path: Path) -> frozenset[Path]:
    found = {path}
    for name in INCLUDE.findall(path.read_text()):
        for header in (ROOT / name, path.parent / name):
            if header.exists():
                found |= with_includes(header)
    return frozenset(found)


def tidy(tool: str, identity: str, build: str, entry: dict[str, str]) -> bool:
    source = Path(entry["file"])
    digest = hashlib.sha256((identity + entry["command"].replace(str(ROOT), "")).encode())
    for path in sorted(with_includes(source)):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    # GCC's own warning options are in the commands; -w leaves the compiler's warnings to the compiler.
    command = [tool, "--quiet", "-p", build, "--extra-arg=-w", str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main(argument: str) -> int:
    files = project_files()
    mode = ["-i"] if argument == "--format" else ["--dry-run", "--Werror"]
    formatted = subprocess.run(["clang-format-19", *mode, *files], cwd=ROOT, check=False).returncode == 0
    if argument == "--format":
        return 0 if formatted else 1

    tool = shutil.which("clang-tidy-22") or "clang-tidy-19"
    identity = subprocess.check_output([tool, "--version"], text=True).split("Host CPU")[0]
    identity += (ROOT / ".clang-tidy").read_text()
    ours = {ROOT / name for name in files}
    commands = json.loads((Path(argument) / "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in commands if Path(entry["file"]) in ours}
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda entry: tidy(tool, identity, argument, entry), entries.values()))
    print(f"clang-format: {len(files)} files; clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return 0 if formatted and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
