"""Where is `tuned` behind another series, at sizes that it was not fitted to?

    python3 tools/dev/bench/new_sizes.py --seed N --out DIR [PATTERN...] [--quick] [--arch sm_80]

It copies the corpus to DIR with one new point for each pattern, sweeps that, and lists the points at which
`tuned` is slowest beside the fastest of PyTorch's series, and of our others. With --arch it needs no GPU, and
only lists where `tuned` does not build. --quick keeps only each pattern's last check, takes 3 rounds of 10
samples, and leaves out the series that isokern generates in CUDA, Triton and cuTile.
"""

import argparse
import json
import math
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
PYTORCH = {"eager", "compile", "compile_tuned", "vendor", "cublas"}
BEHIND = 1.10
QUICK_TIMING = ("--warmup", 3, "--rep", 10, "--rounds", 3, "--turn-limit", 0.01)
# Most real sizes are round, and a token count or a vocabulary is often not.
GRANULES = (128, 64, 8, 1)

Json = dict[str, Any]


def is_free(name: str, value: Any, pattern: Json) -> bool:
    """A window, a head's size or a number of groups is small, and has few values in all the points."""
    values = {str(point.get(name)) for point in pattern["points"].values()}
    return isinstance(value, int) and (value > 128 or (value >= 16 and len(values) > 2))


def draw_point(pattern: Json, generator: random.Random) -> Json:
    """One of the pattern's points, with each free size between 0.6 and 1.25 times what it was."""
    point = dict(generator.choice(list(pattern["points"].values())))
    known = [*pattern["points"].values(), *pattern["checks"].values()]
    for name, value in point.items():
        if not is_free(name, value, pattern):
            continue
        # What divides every point and check is taken to be the pattern's own demand.
        demanded = math.gcd(*(sizes[name] for sizes in known if name in sizes))
        granule = math.lcm(demanded, generator.choice([one for one in GRANULES if 8 * one <= value]))
        point[name] = max(1, round(value * generator.uniform(0.6, 1.25) / granule)) * granule
    return point


class Bench:
    def __init__(self, isokern: Path, folder: Path, is_quick: bool = False) -> None:
        self.isokern, self.corpus, self.store = isokern, folder / "patterns", folder / "isokern.db"
        self.is_quick = is_quick

    def run(self, *arguments: Any, **options: Any) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.isokern, *map(str, arguments)], text=True, **options)

    def json(self, *arguments: Any) -> Any:
        """A port that fails is a finding, so only the lack of an answer ends the benchmark."""
        answer = self.run(*arguments, "--format", "json", stdout=subprocess.PIPE).stdout
        return json.loads(answer) if answer else sys.exit(f"isokern {arguments[0]} gave no answer")

    def add(self, source: Path, seed: int) -> None:
        """Draws again while the reference refuses the sizes, as when groups do not divide the channels."""
        folder = shutil.copytree(source, self.corpus / source.name)
        pattern = json.loads((source / "pattern.json").read_text())
        pattern.pop("models", None)
        generator = random.Random(f"{seed} {source.name}")
        for _ in range(100):
            drawn = pattern | {"points": {"drawn": draw_point(pattern, generator)}}
            if self.is_quick:
                drawn["checks"] = dict([*pattern["checks"].items()][-1:])
            (folder / "pattern.json").write_text(json.dumps(drawn, indent=1))
            if self.run("list", source.name, "--corpus", self.corpus, capture_output=True).returncode == 0:
                return
        sys.exit(f"{source.name} takes none of the sizes that were drawn")

    def sizes_of(self, pattern: str) -> str:
        point = json.loads((self.corpus / pattern / "pattern.json").read_text())["points"]["drawn"]
        return " ".join(f"{name}={value}" for name, value in point.items())

    def list_failures(self, results: list[Json]) -> None:
        own = [one for one in results if one["port"] == "tuned"]
        failed = [one for one in own if one["status"] != "ok"]
        print(f"tuned is ok at {len(own) - len(failed)} of {len(own)} points.")
        for one in failed:
            print(f"  {one['pattern']} ({self.sizes_of(one['pattern'])}): {one['status']}, {one['reason']}")

    def list_cliffs(self, title: str, rivals: set[str]) -> None:
        compared = self.json("compare", ",".join(sorted(rivals)), "tuned", "--db", self.store)
        if compared["geomean"] is None:
            return print(f"Nothing pairs with {title}.")
        print(f"Over {title}: geomean {compared['geomean']:.2f}, median {compared['median']:.2f}.")
        for row in sorted(compared["rows"], key=lambda row: -row["ratio"]):
            if row["ratio"] > BEHIND:
                sizes = self.sizes_of(row["pattern"])
                print(f"  {row['ratio']:.2f}x {row['base_port']}: {row['pattern']} ({sizes})")

    def series_and_timing(self) -> list[Any]:
        if not self.is_quick:
            return ["--port", "*"]
        written = {file.stem for file in self.corpus.glob("*/[!_]*") if file.suffix in (".cu", ".py", ".rs")}
        ports = sorted(written | {"floor", "eager", "compile", "compile_tuned"})
        # A sweep refuses a series that none of its patterns has.
        if (
            self.run("build", "--corpus", self.corpus, "--port", "cublas", capture_output=True).returncode
            == 0
        ):
            ports.append("cublas")
        return [*(word for port in ports for word in ("--port", port)), *QUICK_TIMING]

    def sweep(self) -> None:
        chosen = ("--corpus", self.corpus, "--point", "drawn", *self.series_and_timing())
        results = self.json("sweep", "--db", self.store, *chosen)["results"]
        self.list_failures(results)
        measured = {one["port"] for one in results}
        self.list_cliffs("PyTorch's fastest", measured & PYTORCH)
        self.list_cliffs("the fastest of our others", measured - PYTORCH - {"tuned", "floor"})
        self.list_cliffs("the floor", {"floor"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], help="names or globs")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--quick", action="store_true", help="fewer checks, samples and series")
    parser.add_argument("--arch", help="only build, for this architecture")
    parser.add_argument("--isokern", type=Path, default=ROOT / "build/bin/isokern")
    arguments = parser.parse_args()
    sources = sorted({one for glob in arguments.patterns for one in ROOT.glob(f"corpus/patterns/{glob}")})
    if not sources or arguments.out.exists():
        parser.error("it needs a pattern of the corpus, and an --out that does not exist yet")
    bench = Bench(arguments.isokern, arguments.out, arguments.quick)
    for source in sources:
        bench.add(source, arguments.seed)
    if arguments.arch:
        chosen = ("--corpus", bench.corpus, "--point", "drawn", "--port", "tuned")
        bench.list_failures(bench.json("build", "--quiet", "--arch", arguments.arch, *chosen)["results"])
    else:
        bench.sweep()


if __name__ == "__main__":
    main()
