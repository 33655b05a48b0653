"""`new`, ports named by their paths, and the schema of pattern.json."""

import json
import subprocess
import sys

import pytest
from checkouts import NORM, add_region, norm_inputs
from harness import QUICK, ROOT, SCALE, scale_port

NEW = ("new", "--corpus", "corpus")
SCHEMA = ROOT / "corpus/pattern.schema.json"


def test_a_new_pattern_passes(project, device):
    project.run(*NEW, "mine")
    results = project.results("check", "--device", device)
    assert {(one["port"], one["status"]) for one in results} == {("naive", "ok")}
    schema = json.loads((project.corpus / "mine/pattern.json").read_text())["$schema"]
    assert (project.corpus / "mine" / schema).read_text() == SCHEMA.read_text()


def test_a_new_port_has_the_right_arguments_and_passes_once_it_is_filled_in(project):
    inputs = {"int": {"dtype": "T", "shape": ["N"]}, "i": {"dtype": "i32", "shape": ["N"]}}
    sizes = {
        "points": {"large": {"N": 9999, "T": "f32"}},
        "checks": {"a": {"N": 300, "T": "f32"}, "b": {"N": 7, "T": "bf16"}},
    }
    project.add(
        "2-mixed",
        {"inputs": inputs, "reference": ["y = int * i", "z = y[:1]"], "outputs": ["y", "z"], **sizes},
    )
    file = project.folder / project.run(*NEW, "2-mixed", "mine").stdout.strip()
    assert all(
        "was not written" in one["reason"] for one in project.results("check", "--device", "host", code=1)
    )
    file.write_text(file.read_text().replace("// Write y[i_] here.", "y[i_] = T(float(int_[i_]) * i[i_]);"))
    assert [one["status"] for one in project.results("check", "--device", "host")] == ["ok", "ok"]


@pytest.mark.parametrize(("language", "package"), [("triton", "triton"), ("cutile", "cuda.tile")])
def test_a_new_python_port_compiles(project, language, package):
    pytest.importorskip(package)
    project.environment["ISOKERN_PYTHON"] = sys.executable
    project.add(
        "scale",
        SCALE
        | {
            "points": {"large": {"N": 99, "T": "f32", "C": 0.5}},
            "checks": {"c": {"N": 9, "T": "f32", "C": 0.5}},
        },
    )
    project.run(*NEW, "scale", "mine", "--language", language)
    (result,) = project.results("build", "--arch", "sm_90", "--port", "mine", "--point", "large")
    assert (result["compiler"], result["status"]) == (language, "ok")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scale"], "exists already"),
        (["scale", "plain", "--language", "triton"], "plain.cu: it exists already"),
        (["scale", "floor"], "makes itself"),
        (["../escape"], "cannot name a pattern"),
        (["scale", "a@b"], "cannot name a port"),
        (["scael", "mine"], "did you mean 'scale'"),
        (["other", "--language", "cuda"], "--language is for a port"),
    ],
)
def test_new_replaces_nothing_and_refuses_bad_names(project, arguments, message):
    project.add("scale", SCALE, plain=scale_port())
    before = {file: file.read_text() for file in project.folder.rglob("*.*")}
    assert message in project.run(*NEW, *arguments, code=2).stderr
    assert {file: file.read_text() for file in project.folder.rglob("*.*")} == before


def test_a_port_can_lie_anywhere(project, device):
    project.add("scale", SCALE, plain=scale_port()).add("other", SCALE)
    (project.folder / "three.h").write_text("constexpr int THREE = 3;")
    (project.folder / "try3.cu").write_text(
        scale_port("if (i < n) y[i] = THREE * x[i];", before='#include "three.h"')
    )
    (project.folder / "try4.cu").write_text(scale_port("if (i < n) y[i] = 4 * x[i];"))
    ports = ("--port", "./try3.cu", "--port", "try4.cu", "--port", "plain")
    results = project.by_port("sweep", "scale", "--device", device, *ports, *QUICK, code=1)
    assert {name: one["status"] for name, one in results.items()} == {
        "plain": "ok",
        "try3": "ok",
        "try4": "wrong",
    }
    assert project.json("compare", "plain", "try3")["comparable"] == 1


def test_a_port_file_finds_its_pattern_or_asks_for_it(project):
    project.add("scale", SCALE, plain=scale_port()).add("other", SCALE)
    (project.folder / "plain.cu").write_text(scale_port("if (i < n) y[i] = 0;"))
    check = ("check", "--device", "host", "--port")
    assert [one["pattern"] for one in project.results(*check, "corpus/scale/plain.cu")] == ["scale"]
    assert "name the pattern" in project.run(*check, "./plain.cu", code=2).stderr
    assert (
        "takes the place of corpus/scale/plain.cu"
        in project.run(*check, "./plain.cu", "scale", code=1).stderr
    )
    assert "called plain too" in project.run(*check, "./plain.cu", "--port", "plain", "scale", code=2).stderr
    assert (
        "./nothing.cu: there is no such file" in project.run(*check, "./nothing.cu", "scale", code=2).stderr
    )


def schema_accepts(patterns):
    """The validator is among the linters' packages, whichever Python runs the tests."""
    script = (
        "import json, sys, jsonschema; schema, patterns = json.load(sys.stdin);"
        "jsonschema.Draft7Validator.check_schema(schema);"
        "print(json.dumps([jsonschema.Draft7Validator(schema).is_valid(one) for one in patterns]))"
    )
    given = json.dumps([json.loads(SCHEMA.read_text()), patterns])
    return json.loads(
        subprocess.check_output([ROOT / ".deps/venv/bin/python", "-c", script], input=given, text=True)
    )


def test_the_schema_accepts_every_pattern_that_isokern_has_or_writes(project):
    add_region(project.folder / "checkout", "norm", NORM, norm_inputs(32, 48, 14))
    project.run("import-corpus", "checkout", "--out", "corpus")
    project.run(*NEW, "mine")
    files = [*project.corpus.glob("*/pattern.json"), *ROOT.glob("corpus/patterns/*/pattern.json")]
    verdicts = schema_accepts([json.loads(file.read_text()) for file in files])
    assert [file for file, accepted in zip(files, verdicts, strict=True) if not accepted] == []


def test_the_schema_and_isokern_refuse_the_same_mistakes(project):
    whole = {"format": 1, "outputs": ["y"], **SCALE}
    x = SCALE["inputs"]["x"]
    mistakes = [
        {key: value for key, value in whole.items() if key != "checks"},
        whole | {"output": ["y"]},
        whole | {"format": 2},
        whole | {"points": {}},
        whole | {"points": {"large": {"N": "many"}}},
        whole | {"inputs": {"x": x | {"stride": [1]}}},
        whole | {"inputs": {"x": x | {"fill": "gaussian(0, 1)"}}},
        whole | {"models": {"large": {"net": -1}}},
    ]
    assert schema_accepts([whole, *mistakes]) == [True] + [False] * len(mistakes)
    for number, mistake in enumerate(mistakes):
        project.add(f"mistake_{number}", mistake)
    assert project.json("list", code=2)["patterns"] == []
