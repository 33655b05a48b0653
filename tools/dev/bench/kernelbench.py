"""Does the gate accept PyTorch's own result on a seeded sample of KernelBench's levels 1 and 2? Needs a GPU.

    isokern import-corpus KernelBench 'level1*' 'level2*' --out problems
    python3 tools/dev/bench/kernelbench.py problems --out verdicts.json [--seconds 540]

`eager` is gated at each problem's own sizes, and at its check if it has one. `ok` also means that the spoiled
answers were refused. Problems run side by side as far as the memory goes. Those that --out has are not run
again, so a run that met its deadline can be continued.
"""

import argparse
import collections
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from imported import ROOT, shuffled

# For a process's context, and what PyTorch holds beside the operands.
CONTEXT_BYTES = 3e9
OPERAND_COPIES = 1.5

Json = dict[str, Any]


class Memory:
    """The device's memory, which the problems wait for."""

    def __init__(self, size: float) -> None:
        self.size = self.free = size
        self.changed = threading.Condition()

    def take(self, wanted: float) -> float:
        taken = min(wanted, self.size)
        with self.changed:
            self.changed.wait_for(lambda: self.free >= taken - 1)
            self.free -= taken
        return taken

    def give(self, taken: float) -> None:
        with self.changed:
            self.free += taken
            self.changed.notify_all()


def bytes_needed(problem: Json) -> float:
    (needs,) = problem["needs"].values()
    return float(needs["reference_bytes"] + OPERAND_COPIES * needs["bytes"] + CONTEXT_BYTES)


def ask(arguments: argparse.Namespace, *words: str, seconds: float | None = None) -> Json:
    command = [arguments.isokern, *words, "--corpus", arguments.corpus, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
    return dict(json.loads(done.stdout)) if done.stdout else {"error": done.stderr}


def gate(arguments: argparse.Namespace, name: str, deadline: float) -> Json:
    start = time.monotonic()
    flags = ("--port", "eager", "--seed", str(arguments.seed), "--quiet")
    answer = ask(arguments, "check", name, *flags, seconds=deadline - start)
    results = answer.get("results") or [{"status": "no result", "reason": str(answer)}]
    worst = next((one for one in results if one["status"] != "ok"), results[0])
    return {"status": worst["status"], "reason": worst["reason"], "seconds": time.monotonic() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--isokern", type=Path, default=ROOT / "build/bin/isokern")
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=540, help="after which it reports what it has")
    parser.add_argument("--gigabytes", type=float, default=75, help="of the GPU's memory")
    parser.add_argument("--processes", type=int, default=6)
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds

    converted = [file.parent.name for file in arguments.corpus.glob("*/pattern.json")]
    sample = shuffled(converted, arguments.seed)[: arguments.problems]
    verdicts = json.loads(arguments.out.read_text()) if arguments.out.exists() else {}
    problems = {one["name"]: one for one in ask(arguments, "list", *sample)["patterns"]}
    memory = Memory(arguments.gigabytes * 1e9)

    def judge(name: str) -> None:
        taken = memory.take(bytes_needed(problems[name]))
        try:
            if time.monotonic() < deadline:
                verdicts[name] = gate(arguments, name, deadline)
        except subprocess.TimeoutExpired:
            print(f"{name} met the deadline.")
        finally:
            memory.give(taken)

    with ThreadPoolExecutor(arguments.processes) as pool:
        list(pool.map(judge, [name for name in sample if name not in verdicts]))
    arguments.out.write_text(json.dumps(verdicts, indent=1))
    print(dict(collections.Counter(verdicts.get(name, {"status": "not run"})["status"] for name in sample)))
    for name, verdict in verdicts.items():
        if verdict["status"] != "ok":
            print(f"{name}: {verdict['status']}: {verdict['reason']}")


if __name__ == "__main__":
    main()
