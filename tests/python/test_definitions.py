"""`import-corpus` on the definitions and workloads of flashinfer-bench and SOL-ExecBench."""

import json

import pytest

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

PROJECTS = {
    "axes": {
        "batch": {"type": "var"},
        "width": {"type": "const", "value": 6},
        "half": {"type": "expr", "expression": "width // 2"},
    },
    "inputs": {
        "X": {"shape": ["batch", "half", "width"], "dtype": "float32"},
        "W": {"shape": ["width", "half"], "dtype": "float32"},
        "scale": {"shape": None, "dtype": "float32"},
    },
    "outputs": {"Y": {"shape": ["batch", "half", "half"], "dtype": "float32"}},
    "reference": "import torch\ndef run(X, W, scale):\n    return (X @ W) * scale\n"
    "def draw(axes, device):\n    return {'W': torch.rand(axes['width'], axes['half'], device=device) + 4}",
    "custom_inputs_entrypoint": "draw",
}
DOUBLES = {
    "axes": {"n": {"type": "var"}},
    "inputs": {"x": {"shape": ["n"], "dtype": "bfloat16"}},
    "outputs": {"y": {"shape": ["n"], "dtype": "bfloat16"}},
    "reference": "def run(x): return 2 * x",
}


def workload(batch, scale=0.5):
    inputs = {"X": {"type": "random"}, "W": {"type": "custom"}, "scale": {"type": "scalar", "value": scale}}
    return {"uuid": f"{batch}-{scale}", "axes": {"batch": batch}, "inputs": inputs}


def lines(*records):
    return "".join(json.dumps(record) + "\r\n\r\n" for record in records)


@pytest.fixture(scope="module")
def imported(new_project):
    project = new_project()
    workloads = [workload(2), workload(5.0), workload("5"), workload(5, 0.25)]
    files = {
        "trace/definitions/gemm/projects.json": json.dumps(PROJECTS),
        "trace/workloads/gemm/projects.jsonl": "\ufeff" + lines(*({"workload": one} for one in workloads)),
        "trace/definitions/other/doubles.json": json.dumps(DOUBLES),
        "trace/definitions/other/loops.json": json.dumps(
            DOUBLES | {"reference": "def run(x):\n  return x[x > 0]"}
        ),
        "trace/definitions/other/unscaled.json": json.dumps(PROJECTS),
        "trace/definitions/other/cut.json": json.dumps(DOUBLES)[:20],
        "samples/sample/definition.json": json.dumps(PROJECTS),
        "samples/sample/workload.jsonl": lines(workload(3)),
        "samples/sizeless/definition.json": json.dumps(DOUBLES),
        "samples/sizeless/workload.jsonl": lines({"axes": {}}),
        "samples/halved/definition.json": json.dumps(DOUBLES),
        "samples/halved/workload.jsonl": lines({"axes": {"n": 2.5}}),
        "samples/garbled/definition.json": json.dumps(DOUBLES),
        "samples/garbled/workload.jsonl": lines({"axes": {"n": 3}}) + "[1",
    }
    for name, text in files.items():
        (project.folder / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / "checkout" / name).write_text(text)
    listed = project.json("import-corpus", "checkout", "--out", "corpus", code=1)
    return project, {one["name"]: one["reason"] for one in listed["patterns"]}


def pattern_of(project, name):
    return json.loads((project.corpus / name / "pattern.json").read_text())


def test_each_distinct_workload_is_a_point_of_one_pattern(imported):
    project, _ = imported
    points = {name: list(pattern_of(project, name)["points"]) for name in ("projects", "sample", "doubles")}
    assert points == {
        "projects": ["batch_2", "batch_5", "batch_5_v2"],
        "sample": ["batch_3"],
        "doubles": ["assumed"],
    }
    assert sorted(folder.name for folder in project.corpus.iterdir()) == sorted(points)


def test_the_pattern_computes_the_definition_under_its_names(imported, dump_reference):
    project, _ = imported
    pattern = pattern_of(project, "projects")
    assert (pattern["inputs"]["w"]["fill"], pattern["outputs"]) == ("uniform(4.0, 5.0)", ["y"])
    (check,) = map(json.loads, dump_reference(project.corpus, "projects"))
    inputs = dumped.inputs_of(check)
    assert dumped.wrong_values(inputs["x"] @ inputs["w"] * 0.5, check["expected"][0]) == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("loops", "loops.json (reference):2: what it does, or a shape, depends on a tensor's values"),
        ("unscaled", "it has no workloads to give a value for scale"),
        ("cut", "cut.json: this is no definition"),
        ("sizeless", "a workload gives no size for n"),
        ("halved", "the size of n is 2.5, not a whole number"),
        ("garbled", "workload.jsonl:3: this is no workload"),
    ],
)
def test_the_rest_are_listed_with_the_reason(imported, name, reason):
    assert reason in imported[1][name]
