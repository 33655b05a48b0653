"""Does the gate accept PyTorch's own result on a seeded sample of KernelBench's levels 1 and 2? Needs a GPU.

    isokern import-corpus KernelBench 'level1*' 'level2*' --out problems
    python3 tools/dev/bench/kernelbench.py problems --out verdicts.json [--seconds 540]

`eager` is gated at each problem's own sizes, and at its check if it has one. `ok` also means that the spoiled
answers were refused. Problems that --out has are not run again, so a run that met its deadline can go on.
"""

import argparse
import collections
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from imported import ROOT, shuffled

# One process has the GPU while the others start PyTorch. A deadline loses the batches that it interrupts.
PROCESSES = 3
BATCH = 4

Verdict = dict[str, str]


def gate(arguments: argparse.Namespace, names: list[str], deadline: float) -> dict[str, Verdict]:
    """A problem is `ok` only if it is at its check and at its point."""
    flags = [
        "--corpus",
        arguments.corpus,
        "--port",
        "eager",
        "--seed",
        str(arguments.seed),
        "--format",
        "json",
    ]
    try:
        done = subprocess.run(
            [arguments.isokern, "check", *names, *flags],
            capture_output=True,
            text=True,
            timeout=deadline - time.monotonic(),
            check=False,
        )
    except subprocess.TimeoutExpired:
        return {}
    results = json.loads(done.stdout)["results"] if done.stdout else []
    verdicts = {name: {"status": "no result", "reason": done.stderr} for name in names}
    for result in sorted(results, key=lambda one: one["status"] != "ok"):
        verdicts[result["pattern"]] = {"status": result["status"], "reason": result["reason"]}
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--isokern", type=Path, default=ROOT / "build/bin/isokern")
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=540, help="after which it reports what it has")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds

    converted = [file.parent.name for file in arguments.corpus.glob("*/pattern.json")]
    sample = shuffled(converted, arguments.seed)[: arguments.problems]
    verdicts = json.loads(arguments.out.read_text()) if arguments.out.exists() else {}
    left = [name for name in sample if name not in verdicts]
    batches = [left[first : first + BATCH] for first in range(0, len(left), BATCH)]
    with ThreadPoolExecutor(PROCESSES) as pool:
        for found in pool.map(lambda names: gate(arguments, names, deadline), batches):
            verdicts |= found
    arguments.out.write_text(json.dumps(verdicts, indent=1))
    print(dict(collections.Counter(verdicts.get(name, {"status": "not run"})["status"] for name in sample)))
    for name, verdict in verdicts.items():
        if verdict["status"] != "ok":
            print(f"{name}: {verdict['status']}: {verdict['reason']}")


if __name__ == "__main__":
    main()
