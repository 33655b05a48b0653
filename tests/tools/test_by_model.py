"""`compare --by model`, on times whose sums are worked out by hand."""

import csv
import io
import re

import pytest
from harness import SCALE

COMPARE = ("compare", "old", "new", "--by", "model", "--corpus", "corpus")
TIMES = """pattern,point,port,status,kernel_us
norm,a,old,ok,10
norm,a,new,ok,8
norm,b,old,ok,100
norm,b,new,ok,150
gelu,a,old,ok,40
gelu,a,new,wrong,
"""


@pytest.fixture
def measured(project):
    two = SCALE | {"points": {"a": {"N": 10}, "b": {"N": 20}}}
    project.add("norm", two | {"models": {"a": {"bert": 24, "vit": 2}, "b": {"vit": 1}}})
    project.add("gelu", two | {"models": {"a": {"bert": 2}, "b": {"vit": 5, "unmeasured": 1}}})
    (project.folder / "times.csv").write_text(TIMES)
    project.run("import", "times.csv", "--name", "run")
    return project


def test_each_point_counts_as_often_as_the_model_runs_it(measured):
    keys = ("points", "measured", "comparable", "base_us", "other_us", "change_us", "coverage", "verdict")
    assert {row["model"]: [row[key] for key in keys[:-1]] for row in measured.json(*COMPARE)["by_model"]} == {
        "bert": [2, 2, 1, 240, 192, -48, 0.75],
        "vit": [3, 2, 2, 120, 166, 46, 1],
        "unmeasured": [1, 0, 0, None, None, None, None],
    }
    rows = list(csv.DictReader(io.StringIO(measured.run(*COMPARE, "--format", "csv").stdout)))
    assert [(row["model"], row["verdict"]) for row in rows] == [
        ("bert", "faster"),
        ("vit", "slower"),
        ("unmeasured", ""),
    ]


def test_coverage_is_only_a_bound_while_points_have_no_time(measured):
    text = measured.run(*COMPARE).stdout
    assert re.search(r"bert +240.0 +192.0 +-48.0 +0.800x +faster +1 of 2 +75%", text)
    assert re.search(r"vit .* 2 of 3 +at most 100%", text)


def test_a_change_within_the_noise_is_a_tie(measured):
    verdicts = {row["model"]: row["verdict"] for row in measured.json(*COMPARE, "--tie", "25%")["by_model"]}
    assert (verdicts["bert"], verdicts["vit"]) == ("tied", "slower")


def test_it_needs_models_and_one_port_a_side(measured):
    assert "name one on each side" in measured.run("compare", "run:", "run:", *COMPARE[3:], code=2).stderr
    measured.add("norm", SCALE).add("gelu", SCALE)
    assert "no pattern in corpus names a model" in measured.run(*COMPARE, code=2).stderr
    measured.add("norm", SCALE | {"models": {"lagre": {"bert": 1}}})
    assert "did you mean 'large'" in measured.run(*COMPARE, code=2).stderr
