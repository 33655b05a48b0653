"""The corpus at its checks: its references against PyTorch, and its Triton ports in Triton's interpreter."""

import re

import pytest
from harness import ROOT

torch = pytest.importorskip("torch")
numpy = pytest.importorskip("numpy")

import dumped  # noqa: E402
from triton_plan import launches_of  # noqa: E402

from isokern_bridge.pytorch.tensors import TORCH_DTYPES  # noqa: E402

PATTERNS = ROOT / "corpus/patterns"
SMS = 132


def patterns_with(file):
    return sorted(path.parent.name for path in PATTERNS.glob(f"*/{file}"))


@pytest.mark.parametrize("pattern", patterns_with("pattern.json"))
def test_reference_agrees_with_pytorch_and_allows_little(pattern, corpus_checks):
    for check in corpus_checks(pattern):
        assert dumped.disagreements(check, dumped.run_on_cpu(check)) == []
    # A check of one element may be all cancellation, so one tight check is enough.
    assert not all(dumped.vague_outputs(check) for check in corpus_checks(pattern))


def interpret(check):
    """The interpreter truncates to bf16 where a GPU rounds, so the port writes f32, which is rounded here."""
    contestant, inputs = check["contestant"], dumped.inputs_of(check)
    views = [view for view in contestant["outputs"] if view["name"] not in inputs]
    outputs = {}
    for view in views:
        dtype = TORCH_DTYPES["f32" if view["dtype"] == "bf16" else view["dtype"]]
        outputs[view["name"]] = torch.empty_strided(view["shape"], view["strides"], dtype=dtype).fill_(99)
    values = {name: v["dtype"] if isinstance(v, dict) else v for name, v in contestant["values"].items()}
    for step in launches_of(PATTERNS / check["pattern"] / "triton.py", values, inputs | outputs, SMS):
        step()
    return inputs | {view["name"]: outputs[view["name"]].to(TORCH_DTYPES[view["dtype"]]) for view in views}


@pytest.mark.skipif(
    numpy.lib.NumpyVersion(numpy.__version__) >= "2.4.0", reason="the interpreter needs NumPy 2.3"
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")  # NumPy, in masked lanes.
@pytest.mark.parametrize("pattern", patterns_with("triton.py"))
def test_triton_port_is_right_in_the_interpreter(pattern, corpus_checks):
    for check in corpus_checks(pattern):
        assert dumped.disagreements(check, interpret(check)) == []


def plan_of(file):
    lines = [line for line in file.read_text().splitlines() if line.startswith("#@")]
    plan = " ".join(word for line in lines for word in line[2:].split())
    # cuTile makes its own tensor maps.
    return re.sub(r"tma\((\w+), (box=)?\[[^]]*\]\)", r"\1", plan).replace("num_worker_warps", "num_warps")


@pytest.mark.parametrize("pattern", patterns_with("cutile.py"))
def test_cutile_port_has_the_plan_of_its_triton_mirror(pattern):
    assert plan_of(PATTERNS / pattern / "cutile.py") == plan_of(PATTERNS / pattern / "triton.py") != ""
