"""How long does each language take to compile its port of a pattern? Needs no GPU.

    python3 tools/dev/bench/compile_times.py > docs/compile-times.csv

Each port is built once, at the pattern's first point in the manual's table of languages. The cache starts
empty, and gets first what each language needs only once, such as Rust's `core`. The time is that of the
processors, and includes the compiler's start.
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tools/dev/docs"))

from language_figures import POINTS, ports_of  # noqa: E402

ISOKERN = Path(os.environ.get("ISOKERN", ROOT / "build/bin/isokern"))


def build(pattern: str, point: str, port: str, cache: Path) -> float:
    chosen = [pattern, "--port", port, "--point", point]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [ISOKERN, "build", *chosen, "--arch", "sm_90", "--cache", cache], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    rows = csv.writer(sys.stdout, lineterminator="\n")
    rows.writerow(["pattern", "port", "seconds"])
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder)
        last_pattern_of = {port: pattern for pattern in POINTS for port in ports_of(pattern)}
        for port, pattern in last_pattern_of.items():
            build(pattern, POINTS[pattern][-1], port, cache)
        for pattern, (point, *_) in POINTS.items():
            for port in ports_of(pattern):
                # The second build finds everything in the cache, and so takes what is not compiling.
                first, second = (build(pattern, point, port, cache) for _ in range(2))
                rows.writerow([pattern, port, f"{first - second:.1f}"])


if __name__ == "__main__":
    main()
