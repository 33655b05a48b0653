"""`capture`, on models whose regions can be counted by eye."""

import json
import re

import pytest

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

MODEL = """
import torch
from torch import nn


def build():
    layers = [nn.Embedding(1000, 64)]
    for before, after in {widths}:
        layers += [nn.Linear(before, after, bias=False), nn.LayerNorm(after), nn.GELU(), nn.Dropout(0.1)]
    return nn.Sequential(*layers, nn.Linear(after, 10, bias=False)), torch.zeros(128, dtype=torch.int64)
"""
IMAGES = """
import torch
from torch import nn


def build():
    model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    return model.append(nn.Conv2d(16, 8, 1)), (torch.empty(8, 3, 34, 34),)
"""


def patterns(project):
    return {file.parent.name: json.loads(file.read_text()) for file in project.corpus.glob("*/pattern.json")}


def norm_of(project):
    ((name, pattern),) = [entry for entry in patterns(project).items() if entry[0].startswith("var_mean_")]
    return name, pattern


def counts_by_width(pattern):
    width = pattern["inputs"]["in_0"]["shape"][1]
    return {pattern["points"][point][width]: models for point, models in pattern["models"].items()}


@pytest.fixture(scope="module")
def trained(new_project):
    project = new_project()
    (project.folder / "text.py").write_text(MODEL.format(widths=[(64, 96)]))
    (project.folder / "images.py").write_text(IMAGES)
    project.run("capture", "text.py", "images.py", "--backward", "--out", "corpus")
    return project


def test_equal_regions_of_layers_and_models_are_one_pattern(new_project):
    project = new_project()
    (project.folder / "deep.py").write_text(MODEL.format(widths=[(64, 96), (96, 96), (96, 48)]))
    (project.folder / "flat.py").write_text(MODEL.format(widths=[(64, 96)]))
    log = project.run("capture", "deep.py", "flat.py", "--out", "corpus").stderr
    assert "deep has 4 fusible regions. Left out: mm (4)." in log
    name, pattern = norm_of(project)
    assert counts_by_width(pattern) == {96: {"deep": 2, "flat": 1}, 48: {"deep": 1}}
    (lookup,) = [one for other, one in patterns(project).items() if other != name]
    rows = lookup["inputs"]["in_0"]["shape"][0]
    assert lookup["inputs"]["in_1"]["fill"] == f"index({rows})"

    # Captured again, a model is counted anew.
    (project.folder / "deep.py").write_text(MODEL.format(widths=[(64, 80)]))
    project.run("capture", "deep.py", "--out", "corpus")
    assert counts_by_width(norm_of(project)[1]) == {96: {"flat": 1}, 80: {"deep": 1}}
    assert len(norm_of(project)[1]["points"]) == 3


def write_model(project, folder, rows, last_line=""):
    """Two regions. Every such model has the same text, and its size in a module beside it."""
    (project.folder / folder).mkdir(exist_ok=True)
    (project.folder / folder / "config.py").write_text(f"ROWS = {rows}\n{last_line}")
    (project.folder / folder / "model.py").write_text(
        "import torch, config\n"
        "inputs = [torch.empty(config.ROWS, 32), torch.empty(config.ROWS, 32)]\n"
        "def build(): return lambda x, y: (x.relu() * 2, y.sum(1)), inputs"
    )
    return f"{folder}/model.py"


def counts_by_rows(pattern):
    rows = pattern["inputs"]["in_0"]["shape"][0]
    return {pattern["points"][point][rows]: models for point, models in pattern["models"].items()}


def test_regions_that_differ_in_the_sizes_of_their_views_are_one_pattern(new_project):
    project = new_project()
    (project.folder / "heads.py").write_text("""import torch
def layers(x, up, down):
    for w in (up, down):
        x = (x @ w).view(len(x), 4, w.size(1) // 4)[:, :, : w.size(1) // 8].sum(1)
    return x
def build(): return layers, [torch.empty(shape) for shape in [(5, 16), (16, 64), (8, 32)]]
""")
    (pattern,) = project.json("capture", "heads.py", "--out", "corpus")["patterns"]
    assert pattern["points"] == 2


def test_files_of_one_name_are_different_models_and_a_bad_one_loses_nothing(new_project):
    project = new_project()
    bert, vit, gpt = (write_model(project, *model) for model in [("bert", 64), ("vit", 128), ("gpt", 256)])
    project.run("capture", bert, "--out", "corpus")
    dying = write_model(project, "dying", 8, "import os; os.kill(os.getpid(), 9)")
    done = project.run("capture", dying, "missing.py", vit, gpt, f"./{vit}", "--out", "corpus", code=1)
    assert "dying/model.py: Python died" in done.stderr and "missing.py: there is no such file" in done.stderr
    expected = {64: {"model": 1}, 128: {"vit/model": 1}, 256: {"gpt/model": 1}}
    assert [counts_by_rows(pattern) for pattern in patterns(project).values()] == 2 * [expected]

    # A model that has moved is the same model, and one that no longer runs keeps its counts.
    (project.folder / "bert").rename(project.folder / "roberta")
    write_model(project, "gpt", 1, "raise ValueError")
    again = project.json("capture", "roberta/model.py", project.folder / vit, gpt, "--out", "corpus", code=1)
    assert [one["status"] for one in again["patterns"]] == ["unchanged", "unchanged", "refused"]
    assert [counts_by_rows(pattern) for pattern in patterns(project).values()] == 2 * [expected]


def test_a_later_capture_keeps_edits_or_leaves_the_file_alone(new_project):
    project = new_project()
    project.run("capture", write_model(project, "bert", 64), "--out", "corpus")
    pointwise, reduction = sorted(project.corpus.glob("*/pattern.json"))
    mine = json.loads(pointwise.read_text()) | {"summary": "Mine."}
    mine["inputs"]["in_0"]["fill"] = "uniform(-1, 1)"
    mine["points"]["added"] = {**next(iter(mine["points"].values())), "D0": 5}
    pointwise.write_text(json.dumps(mine))
    # A name of the user's own, for which a new point would have no value.
    other = json.loads(reduction.read_text())
    other["inputs"]["in_0"]["fill"] = "uniform(0, TOP)"
    for values in [*other["points"].values(), *other["checks"].values()]:
        values["TOP"] = 3
    reduction.write_text(text := json.dumps(other))

    done = project.run("capture", write_model(project, "vit", 128), "--out", "corpus", code=1)
    assert "it was edited since" in done.stdout and "TOP" in done.stdout
    assert reduction.read_text() == text
    merged = json.loads(pointwise.read_text())
    assert counts_by_rows(merged) == {64: {"model": 1}, 128: {"vit/model": 1}}
    assert merged["points"].items() > mine["points"].items()
    assert (merged["summary"], merged["inputs"]) == ("Mine.", mine["inputs"])


def test_a_training_step_has_its_backward_regions_and_updates_in_place(trained):
    references = {name: " ".join(pattern["reference"]) for name, pattern in patterns(trained).items()}
    for operator in ("rand(", "copy_(", "_low_memory_max_pool_offsets_to_indices(", "index_put"):
        assert any(operator in reference for reference in references.values()), operator
    assert any(name.startswith("sum_sum") for name in references)
    models = {
        model for one in patterns(trained).values() for counts in one["models"].values() for model in counts
    }
    assert models == {"text/train", "images/train"}


def test_captured_references_agree_with_pytorch(trained, dump_reference):
    checks = list(map(json.loads, dump_reference(trained.corpus)))
    assert len(checks) == len(patterns(trained))
    for check in checks:
        assert "error" not in check, check["error"]
        assert dumped.disagreements(check, dumped.run_on_cpu(check)) == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("model = 1", r"model.py: it needs a function build\(\)"),
        ("def build():\n    return 1 / 0", "model.py:2: ZeroDivisionError"),
        (
            "import torch\ndef f(x):\n    return x if x[0] > 0 else -x\nbuild = lambda: (f, torch.ones(3))",
            "cannot be traced: model.py:3",
        ),
    ],
)
def test_a_faulty_model_is_named_and_nothing_is_written(new_project, source, message):
    project = new_project()
    (project.folder / "model.py").write_text(source)
    assert re.search(message, project.run("capture", "model.py", "--out", "corpus", code=2).stderr)
    assert not project.corpus.exists()


def test_files_must_exist(project):
    err = project.run("capture", "other.py", "--out", "o", code=2).stderr
    assert "other.py: there is no such file" in err


INDEXING = """
import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x, at):
        return {expression}


def build():
    return Model(), (torch.empty(64, 4096, requires_grad=True), torch.zeros(64, dtype=torch.int64))
"""


def test_an_index_spans_its_table_through_choices_clamps_and_casts(new_project):
    project = new_project()
    expressions = {
        "loss": "nn.functional.cross_entropy(x, at)",
        "clamped": "x.gather(1, at.clamp(0, 4095)[:, None])",
        "wrapped": "x[:, torch.where(at < 0, at + 4096, at).to(torch.int32)] * 2",
    }
    for name, expression in expressions.items():
        (project.folder / f"{name}.py").write_text(INDEXING.format(expression=expression))
    project.run("capture", *(f"{name}.py" for name in expressions), "--backward", "--out", "corpus")
    ranges = {}
    for name, pattern in patterns(project).items():
        for spec in pattern["inputs"].values():
            if spec["dtype"] in ("i64", "i32"):
                (point,) = pattern["points"].values()
                bound = re.fullmatch(r"index\((\w+)\)", spec["fill"])[1]
                ranges[name] = point.get(bound, bound)
    assert len(ranges) > len(expressions)
    assert {int(bound) for bound in ranges.values()} == {4096}, ranges
