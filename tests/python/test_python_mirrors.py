"""`auto_triton` and `auto_cutile`: compiled for a GPU, and run on the CPU against the reference."""

import json
import random
import re

import pytest

pytest.importorskip("torch")

import dumped
import simulated
from harness import ROOT, needs
from operator_cases import LAYOUTS, point
from random_graphs import random_pattern
from schedule_cases import CASES
from test_operators import DTYPES_OF, edge_pattern_of

LANGUAGES = ["triton", "cutile"]
UNCOVERED = (
    r"matrix product|convolution|top-k|a search|tridiagonal|erf in f64|power of integers|writes nothing"
    r"|a long sort|a bit cast|a float of 8 bits"
)


def show(project, pattern, language, *more):
    return project.run("show", pattern, "--port", f"auto_{language}", "--source", "--arch", "sm_90", *more)


def problems_of(source, checks, **options):
    assert checks
    return [
        one
        for check in checks
        for one in dumped.disagreements(check, simulated.run(source, check, **options))
    ]


@pytest.fixture(scope="module")
def kinds(new_project):
    project = new_project()
    for name, (pattern, _) in CASES.items():
        project.add(name, pattern)
    return project


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_schedule_gives_the_references_values_with_any_tile(
    kinds, dump_reference, name, language
):
    checks = list(map(json.loads, dump_reference(kinds.corpus, name)))
    source = show(kinds, name, language).stdout
    for place in range(3):
        assert not problems_of(
            source, checks, choose=lambda *values, place=place: values[place % len(values)]
        )


@pytest.mark.parametrize("seed", range(100, 124))
def test_random_graphs_give_the_references_values(project, dump_reference, seed):
    project.add("graph", random_pattern(seed, 12_000))
    checks = list(map(json.loads, dump_reference(project.corpus)))
    for language in LANGUAGES:
        assert not problems_of(show(project, "graph", language).stdout, checks)


@pytest.mark.parametrize("case", DTYPES_OF)
def test_each_operator_gives_the_references_values_on_every_edge_draw(case, project, dump_reference):
    """Each case has a dtype, a layout and a language of its own."""
    chance = random.Random(case)
    checks = {"check": point(chance.choice(DTYPES_OF[case]), chance.choice(list(LAYOUTS)))}
    project.add("case", edge_pattern_of(case) | {"checks": checks})
    shown = show(project, "case", chance.choice(LANGUAGES), "--point", "check")
    if not shown.stdout:
        assert re.search(UNCOVERED, shown.stderr)
        return
    draws = dump_reference(project.corpus) + dump_reference("--edges", project.corpus)
    assert not problems_of(shown.stdout, list(map(json.loads, draws)))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_port_that_forgets_its_padding_is_noticed(kinds, dump_reference, language):
    checks = list(map(json.loads, dump_reference(kinds.corpus, "held_by_warps")))
    source = show(kinds, "held_by_warps", language).stdout
    assert problems_of(source.replace("where(column < 2050", "where(column < 4096"), checks)


def test_all_three_compile_to_the_same_launches(kinds):
    needs("triton", "cutile")
    results = kinds.results("build", "--arch", "sm_90", "--point", "check", "--port", "auto_*")
    assert [one["reason"] for one in results if one["status"] != "ok"] == []
    assert len(results) == 3 * len(CASES)

    def plan(name, language):
        lines = re.findall(r"^(?:#|//)@ (?!compiler)(.*)", show(kinds, name, language).stdout, re.MULTILINE)
        return re.sub(r"block=32 \* (\w+)|options=dict\(\w+=(\w+)\)", r"\1\2", "\n".join(lines))

    for name in CASES:
        assert plan(name, "cuda") == plan(name, "triton") == plan(name, "cutile") != ""


@pytest.mark.parametrize("language", ["cuda", *LANGUAGES])
def test_aligned_memory_is_moved_sixteen_bytes_at_a_time(project, language):
    needs("triton", "cutile")
    for name in ("rmsnorm", "transpose", "gelu"):
        sass = project.run("show", name, "--port", f"auto_{language}", "--sass", "--arch", "sm_90").stdout
        accesses = re.findall(r"\b(?:LDG|STG)\.\S+", sass)
        assert accesses and all(".128" in access for access in accesses)


def test_the_manuals_example_is_what_is_written(project):
    shown = project.run("show", "rmsnorm", "--port", "auto_triton", "--source", "--arch", "sm_90").stdout
    assert f"```python\n{shown}```" in (ROOT / "docs/mirrors.md").read_text()
