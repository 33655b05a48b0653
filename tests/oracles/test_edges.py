"""Zeros, ties, masks, NaN and singled-out indices: every pattern meets them with no word from its author."""

import re

import pytest
from edge_cases import FINITE, PATTERNS, RELU_CASES, with_inputs
from harness import QUICK, Project

CASES = [(pattern, port) for pattern, (_, cases) in PATTERNS.items() for port in cases]
SEEDS = 6


@pytest.fixture(scope="module")
def checked(device, tmp_path_factory):
    """Each check draws from seeds of its own, so no verdict may be luck."""
    project = Project(tmp_path_factory.mktemp("edges"))
    for name, (pattern, cases) in PATTERNS.items():
        (sizes,) = pattern["checks"].values()
        checks = {f"seed_{i}": sizes for i in range(SEEDS)}
        project.add(name, pattern | {"checks": checks}, **{port: case.source for port, case in cases.items()})
    return project.results("check", "--device", device, "--seed", 1, "--point", "seed_*", code=1)


@pytest.mark.parametrize(("pattern", "port"), CASES)
def test_a_port_gets_its_status_at_every_seed(checked, pattern, port):
    case = PATTERNS[pattern][1][port]
    results = [one for one in checked if (one["pattern"], one["port"]) == (pattern, port)]
    assert len(results) == SEEDS
    for result in results:
        assert re.fullmatch(case.status, result["status"]), result["reason"]
        assert re.search(case.reason, result["reason"])


def test_a_pattern_without_a_softmax_is_not_given_the_cures_of_one(project):
    saturates = RELU_CASES["plain"].source.replace("x[j] < 0 ? 0 : x[j]", "x[j] < 0 ? 0 : fminf(x[j], 10)")
    project.add("relu", with_inputs(["y = relu(x)"]), saturates=saturates)
    reason = project.by_port("check", "--device", "host", code=1)["saturates"]["reason"]
    assert "times 30" in reason and "precision and range" in reason and "maximum" not in reason


def test_a_finite_input_makes_another_pattern_and_is_stored(project):
    sweep = ("sweep", "--device", "host", "--port", "mine", *QUICK)
    project.add("relu", with_inputs(["y = relu(x)"]), mine=RELU_CASES["plain"].source)
    (whole,) = project.results(*sweep, "--name", "whole")
    project.add("relu", with_inputs(["y = relu(x)"], x=FINITE))
    assert "only for finite x" in project.run(*sweep, "--name", "narrow").stdout
    (narrow,) = project.results("export", "narrow")
    assert (whole["finite_inputs"], narrow["finite_inputs"]) == ([], ["x"])
    assert whole["pattern_hash"] != narrow["pattern_hash"]


def test_an_input_that_is_not_stressed_keeps_to_its_fill(project):
    held = {"dtype": "f32", "shape": ["M", "N"], "fill": "uniform(1, 2)", "stress": False}
    copies = RELU_CASES["plain"].source.replace("x[j] < 0 ? 0 : x[j]", "x[j]")
    project.add("relu", with_inputs(["y = relu(x)"], x=held), copies=copies)
    assert project.by_port("check", "--device", "host")["copies"]["status"] == "ok"
