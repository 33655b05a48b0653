"""Does isokern's launch of a Triton port take the time that Triton's own does? Needs a GPU.

    python3 tools/dev/bench/triton_launch.py [PATTERN...] [--port tilelang] [--point NAME] [--cache DIR]

isokern compiles a port ahead of time and replays it as a graph. Here the same port also goes through Triton's
JIT launcher, on PyTorch's tensors, and torch.profiler times it from CUPTI's records after the same kind of
flush. "same code" compares the two cubins instruction by instruction, where the launcher shows its own.
--port does the same for Gluon, Helion, TileLang or the CuTe DSL.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl
from launchers import LAUNCHERS, Step
from torch_points import ROOT, Point, points_of
from triton_plan import launches_of

from isokern.bridge.installations import reach

WARM_UP, SAMPLES = 10, 100
FLUSH_BLOCK = 4096
HEAD_START_CYCLES = 60_000_000


@triton.jit  # type: ignore[untyped-decorator]
def flush_l2(zeros: tl.tensor, BLOCK: tl.constexpr) -> None:
    """The store never happens, but the compiler cannot know that."""
    places = zeros + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, 1, tl.load(places, cache_modifier=".cg") != 0)


def time_us(steps: list[Step], zeros: torch.Tensor) -> float:
    """The median time from a run's first start to its last end."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        torch.cuda._sleep(HEAD_START_CYCLES)  # So that no launch has to wait for Python.
        for _ in range(WARM_UP + SAMPLES):
            flush_l2[(zeros.numel() // FLUSH_BLOCK,)](zeros, FLUSH_BLOCK)
            for step in steps:
                step()
        torch.cuda.synchronize()
    events = [one for one in profile.events() if one.device_type == torch.autograd.DeviceType.CUDA]
    runs: list[list[Any]] = []
    for event in sorted(events, key=lambda one: one.time_range.start):
        if event.name == "flush_l2":
            runs.append([])
        elif runs:
            runs[-1].append(event.time_range)
    whole = [run for run in runs[WARM_UP:] if len(run) == len(steps)]
    if len(whole) < SAMPLES // 2:
        sys.exit(f"the profiler recorded only {len(whole)} of {SAMPLES} runs")
    return float(statistics.median(run[-1].end - run[0].start for run in whole))


def instructions(listing: str) -> list[str]:
    return [
        " ".join(text.split()) for text in re.findall(r"^\s+/\*[0-9a-f]{4,}\*/(.*?);", listing, re.MULTILINE)
    ]


def disassemble(nvdisasm: str, cubin: bytes) -> str:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(cubin)
        return subprocess.check_output(
            [nvdisasm, "--print-code", file.name], stderr=subprocess.DEVNULL, text=True
        )


def prepare(point: Point, port: str) -> list[Step]:
    outputs = {name: torch.empty_like(like, device="cuda") for name, like in point.outputs().items()}
    sms = torch.cuda.get_device_properties().multi_processor_count
    return launches_of(point.folder / f"{port}.py", point.values, outputs | point.inputs("cuda"), sms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--isokern", default=os.environ.get("ISOKERN", ROOT / "build/bin/isokern"))
    parser.add_argument("--corpus", type=Path, default=ROOT / "corpus/patterns")
    parser.add_argument("--cache")
    parser.add_argument("--port", choices=LAUNCHERS, default="triton")
    parser.add_argument("--point", action="append", default=[])
    options = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU")

    def isokern(*arguments: Any) -> str:
        # The same Python, so that both sides have the same Triton.
        environment = os.environ | {"ISOKERN_PYTHON": sys.executable}
        return subprocess.check_output([options.isokern, *arguments, "--quiet"], env=environment, text=True)

    components = json.loads(isokern("doctor", "--format", "json"))["components"]
    nvdisasm = next((one["detail"] for one in components if one["name"] == "nvdisasm" and one["found"]), None)
    if nvdisasm is None:
        sys.exit("nvdisasm was not found; run 'isokern setup extras'")
    os.environ.setdefault("ISOKERN_LANGUAGES", str(ROOT / ".deps/languages"))
    os.environ.setdefault("ISOKERN_NVCC", shutil.which("nvcc") or "")
    reach(options.port)
    torch.manual_seed(0)
    l2_words = torch.cuda.get_device_properties().L2_cache_size // 4
    zeros = torch.zeros(2 * l2_words, dtype=torch.int32, device="cuda")
    flush_l2[(1,)](zeros, FLUSH_BLOCK)

    with tempfile.TemporaryDirectory() as folder:
        chosen = ["--corpus", options.corpus, "--port", options.port, "--db", Path(folder, "results.db")]
        chosen += ["--cache", options.cache] if options.cache else []
        asked = [*options.patterns, *(f"--point={name}" for name in options.point)]
        swept = json.loads(isokern("sweep", *asked, *chosen, "--format", "json"))["results"]
        ours_us = {(one["pattern"], one["point"]): one["kernel_us"] for one in swept if one["status"] == "ok"}
        print(f"{'pattern':22}{'point':14}{'isokern µs':>12}{'own µs':>12}{'ratio':>8}  same code")
        ratios = []
        for point in points_of(options.corpus, options.patterns, options.isokern):
            pattern = point.folder.name
            if (pattern, point.name) not in ours_us:
                continue
            steps = prepare(point, options.port)
            kernels = [kernel for kernel in (step() for step in steps) if hasattr(kernel, "asm")]
            theirs = instructions("".join(disassemble(nvdisasm, kernel.asm["cubin"]) for kernel in kernels))
            ours = instructions(isokern("show", pattern, *chosen, "--point", point.name, "--sass"))
            ours_time, their_time = ours_us[pattern, point.name], time_us(steps, zeros)
            ratios.append(ours_time / their_time)
            same = "not shown" if not kernels else "yes" if ours and ours == theirs else "NO"
            print(f"{pattern:22}{point.name:14}{ours_time:12.2f}{their_time:12.2f}{ratios[-1]:8.3f}  {same}")
    print(f"geomean ratio {statistics.geometric_mean(ratios):.3f} on {torch.cuda.get_device_name()}")


if __name__ == "__main__":
    main()
