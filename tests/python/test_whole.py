"""`capture --whole` and KernelBench's problems: the pattern computes what its source does."""

import json

import pytest

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

from isokern.bridge.failures import Failure  # noqa: E402
from isokern.bridge.pytorch.series import loaded  # noqa: E402

ATTENDS = """
import torch


def block(X, projections, scale=0.5):
    q, k, v = ((X @ w).view(2, 6, 2, 8).transpose(1, 2) for w in projections)
    y = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return y * torch.tensor(scale), X.sum()


def build():
    with torch.device("meta"):
        x = 3 * torch.randn(2, 6, 16, requires_grad=True)
        return block, (x, [torch.rand(16, 16) - 1 for _ in range(3)])
"""
MODULE = """
import torch
from torch import nn


class {name}(nn.Module):
    def __init__(self, channels, kernel):
        super().__init__()
        self.{up} = nn.ConvTranspose3d(channels, 4, kernel, stride=2, padding=1)
        self.norm = nn.BatchNorm3d(4)

    def forward(self, x, slope):
        return nn.functional.leaky_relu(nn.functional.max_pool3d({normed}(self.{up}(x)), 2), slope)
"""
PROBLEM = (
    MODULE.format(name="Model", up="up", normed="self.norm")
    + "\ndef get_inputs(): return [torch.rand(2, 3, 3, 4, 5), 0.25]\n"
    + "def get_init_inputs(): return [3, (3, 3, 2)]\n"
)
SOLUTIONS = {
    "renamed": MODULE.format(name="ModelNew", up="grow", normed="self.norm"),
    "unnormed": MODULE.format(name="ModelNew", up="up", normed=""),
}
BROKEN = {
    "2_Product": ("x.cumprod(0)", "a reference has no cumprod"),
    "3_Table": ("x + torch.tensor([1.0, 2.0])", "a fixed tensor of shape [2]"),
}


def pattern_of(project, name):
    return json.loads((project.corpus / name / "pattern.json").read_text())


def dumped_point(project, dump_reference, name):
    """Only checks are dumped, so the point changes places with them."""
    pattern = pattern_of(project, name)
    swapped = {"points": {"other": pattern["points"]["given"]}, "checks": pattern["points"], "models": {}}
    (project.corpus / name / "pattern.json").write_text(json.dumps(pattern | swapped))
    (point,) = map(json.loads, dump_reference(project.corpus, name))
    return point


@pytest.fixture(scope="module")
def attends(new_project):
    project = new_project()
    (project.folder / "attends.py").write_text(ATTENDS)
    project.run("capture", "attends.py", "--whole", "--out", "corpus")
    return project


def test_inputs_have_the_names_and_the_ranges_of_the_source(attends):
    fills = {name: given["fill"] for name, given in pattern_of(attends, "attends")["inputs"].items()}
    assert fills == {"x": "normal(0.0, 3.0)"} | {f"projections_{i}": "uniform(-1.0, 0.0)" for i in range(3)}


def test_a_function_is_one_pattern_with_its_attention_and_its_outputs_in_order(attends, dump_reference):
    assert "scaled_dot_product_attention(" in str(pattern_of(attends, "attends")["reference"])
    point = dumped_point(attends, dump_reference, "attends")
    scope, inputs = {}, dumped.inputs_of(point)
    exec(ATTENDS, scope)
    outputs = scope["block"](inputs["x"], [inputs[f"projections_{i}"] for i in range(3)])
    assert [dumped.wrong_values(*pair) for pair in zip(outputs, point["expected"], strict=True)] == [[], []]


def test_plain_capture_leaves_attention_out_whole(attends):
    (attends.folder / "trained.py").write_text(ATTENDS.replace("torch.tensor(scale)", "scale"))
    log = attends.run("capture", "trained.py", "--backward", "--out", "regions").stderr
    assert "scaled_dot_product_attention (1)" in log and "scaled_dot_product_attention_gradients (1)" in log
    assert not any("exp(" in file.read_text() for file in attends.folder.glob("regions/*/pattern.json"))


GROUP_NORM = """
import torch
from torch import nn


def build():
    with torch.device("meta"):
        model = nn.Sequential(nn.Conv2d(8, 32, 3), nn.MaxPool2d(2), nn.GroupNorm(8, 32))
        return model, (torch.randn(64, 8, 128, 128),)
"""


def test_a_group_norm_after_windows_has_a_small_check(new_project):
    project = new_project()
    (project.folder / "normed.py").write_text(GROUP_NORM)
    project.run("capture", "normed.py", "--whole", "--out", "corpus")
    (result,) = project.results("check", "--device", "host", "--port", "generic")
    assert (result["point"], result["status"]) == ("small", "ok")


def test_whole_has_no_backward_pass(attends):
    refused = attends.run("capture", "attends.py", "--whole", "--backward", "--out", "corpus", code=2)
    assert "leave out --backward" in refused.stderr


@pytest.fixture(scope="module")
def problems(new_project):
    project = new_project()
    level = project.folder / "checkout/KernelBench/level2"
    level.mkdir(parents=True)
    (level / "1_Grow-and-pool_.py").write_text(PROBLEM)
    for name, (body, _) in BROKEN.items():
        (level / f"{name}.py").write_text(
            f"import torch\nclass Model(torch.nn.Module):\n    def forward(self, x): return {body}\n"
            "def get_inputs(): return [torch.rand(2)]\ndef get_init_inputs(): return []\n"
        )
    listed = project.json("import-corpus", "checkout", "--out", "corpus", "--with-ports", code=1)
    return project, {one["name"]: one for one in listed["patterns"]}


def test_a_problem_that_cannot_be_converted_is_listed_with_the_reason(problems):
    _, listed = problems
    assert listed["level2_1_Grow_and_pool"]["ports"] == ["model"]
    for name, (_, reason) in BROKEN.items():
        assert reason in listed[f"level2_{name}"]["reason"]


def test_a_solution_is_a_port_that_gets_the_patterns_weights(problems, dump_reference):
    project, _ = problems
    folder = project.corpus / "level2_1_Grow_and_pool"
    assert pattern_of(project, folder.name)["inputs"]["norm_running_var"]["fill"] == "uniform(0.5, 1.5)"
    (folder / "solution.py").write_text(SOLUTIONS["renamed"])
    (result,) = project.results("check", "--device", "host", "--port", "solution", code=2)
    assert result["reason"] == "runs only on a GPU"

    point = dumped_point(project, dump_reference, folder.name)
    port = {"kind": "port", "file": str(folder / "port.py"), "pattern_file": str(folder / "pattern.json")}
    series = point["series"] | port | {"folders": [str(folder)], "constants": {}}

    def disagreements(source, **changed):
        inputs = dumped.inputs_of(point)
        with loaded(series | {"source": source} | changed, dumped.CPU) as run:
            return dumped.disagreements(
                point, dict(zip(series["returned"], run(inputs), strict=True)) | inputs
            )

    assert disagreements((folder / "model.py").read_text()) == disagreements(SOLUTIONS["renamed"]) == []
    assert (
        len(disagreements(SOLUTIONS["unnormed"])) == 4
    )  # The result, and the norm's three running statistics.
    with pytest.raises(Failure, match="the sizes of its problem"):
        disagreements(SOLUTIONS["renamed"], point="small")
