"""The `vendor` ports at their patterns' checks, on the CPU. Those for serving need a GPU."""

import json

import pytest
from harness import ROOT

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

from isokern.bridge.pytorch import series  # noqa: E402

PATTERNS = ROOT / "corpus/patterns"
PORTED = sorted(
    file.parent.name
    for file in PATTERNS.glob("*/vendor.py")
    if json.loads(file.with_name("pattern.json").read_text())["family"] not in ("attention", "serving")
)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """What PyTorch lacks on a CPU, or does otherwise there."""
    histc, layer_norm = torch.histc, torch.native_layer_norm

    def statistics(x, epsilon):
        variance, mean = torch.var_mean(x.float(), [0, 2, 3], correction=0)
        return mean, torch.rsqrt(variance + epsilon)

    def with_tanh_gelu(bias, a, b, use_gelu):
        return torch.nn.functional.gelu(torch.addmm(bias, a, b), approximate="tanh")

    def with_f32_statistics(x, shape, weight, bias, epsilon):
        return layer_norm(x, shape, weight.float(), bias.float(), epsilon)

    monkeypatch.setattr(torch, "batch_norm_stats", statistics)
    monkeypatch.setattr(torch, "_addmm_activation", with_tanh_gelu)
    monkeypatch.setattr(torch, "native_layer_norm", with_f32_statistics)
    monkeypatch.setattr(torch, "log_softmax", lambda x, dim: x.float().log_softmax(dim).to(x.dtype))
    monkeypatch.setattr(torch, "histc", lambda x, *rest: histc(x.double(), *rest).to(x.dtype))


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("pattern", PORTED)
def test_a_vendor_port_computes_its_pattern(pattern, corpus_checks, as_on_a_gpu):
    file, names = PATTERNS / pattern / "vendor.py", {}
    exec(file.read_text(), names)
    for check in corpus_checks(pattern):
        point, inputs = check["series"], dumped.inputs_of(check)
        run = series.port_function(names["run"], point | {"file": str(file), "constants": point["values"]})
        outputs = dict(zip(point["returned"], run(inputs), strict=True)) | inputs
        assert dumped.disagreements(check, outputs) == []


def test_the_vendor_ports_meet_the_gate(project, gpu):
    results = project.results("check", *PORTED, "--device", gpu, "--port", "vendor", code=1)
    failed = {
        (one["pattern"], one["status"]) for one in results if one["status"] not in ("ok", "unsupported")
    }
    # These kernels of PyTorch's round more than their patterns declare.
    imprecise = {"adamw", "batch_norm_backward_nchw", "group_norm"}
    assert failed == {(name, "imprecise") for name in imprecise}
    assert {one["pattern"] for one in results if one["status"] == "ok"} | imprecise == set(PORTED)
