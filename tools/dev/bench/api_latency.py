"""How long is it from an edited Triton kernel to its verdict and time, in a running interpreter? Needs a GPU.

python3 tools/dev/bench/api_latency.py

Each edit changes the kernel's text, so that no cache has it. Triton's own compile is timed on a twin of it.
"""

import importlib.util
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))

import isokern

EDITS = 5
SOURCE = """
import torch, triton, triton.language as tl

@triton.jit
def kernel(x, y, n, BLOCK: tl.constexpr):
    edit = {edit}
    i = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + i, i < n, float("-inf"))
    e = tl.exp(row - tl.max(row))
    tl.store(y + tl.program_id(0) * n + i, e / tl.sum(e), i < n)

def launch(x):
    y = torch.empty_like(x)
    kernel[(len(x),)](x, y, x.size(1), triton.next_power_of_2(x.size(1)))
    return y
"""


def softmax(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, -1)


def edited_kernel(folder: Path) -> Any:
    edit = time.time_ns()
    file = folder / f"kernel_{edit}.py"
    file.write_text(SOURCE.format(edit=edit))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.launch


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU")
    x = torch.randn(4096, 4096, device="cuda")
    compiling, judging = [], []
    with tempfile.TemporaryDirectory() as name:
        for _ in range(1 + EDITS):
            twin, mine = edited_kernel(Path(name)), edited_kernel(Path(name))
            start = time.perf_counter()
            twin(x)
            compiled = time.perf_counter()
            report = isokern.compare(softmax, {"mine": mine}, (x,), db=Path(name, "isokern.db"))
            judging.append(time.perf_counter() - compiled)
            compiling.append(compiled - start)
            if not report.ok:
                sys.exit(str(report))
    print(report)
    print(f"The first call takes {judging[0]:.1f} s on {torch.cuda.get_device_name()}.")
    print(f"After an edit: {statistics.median(judging[1:]):.2f} s, and at most {max(judging[1:]):.2f} s,")
    print(f"of which Triton's compile is {statistics.median(compiling[1:]):.2f} s.")


if __name__ == "__main__":
    main()
