"""A plan's `defer_to(...)`, which lets another port run in its place."""

import tarfile

import pytest
from harness import QUICK, SCALE, scale_port

HOST = ("--device", "host")
WRONG = "if (i < n) y[i] = 4 * x[i];"


def deferring(when, body="if (i < n) y[i] = 3 * x[i];"):
    return scale_port(body, plan=f"//@ defer_to(other, when={when})")


@pytest.mark.parametrize(("when", "status"), [("N > 1000", "ok"), ("N > 1001", "wrong")])
def test_the_other_port_runs_where_the_condition_holds(project, when, status):
    project.add("scale", SCALE, a=deferring(when, WRONG), other=scale_port())
    assert project.by_port("check", *HOST, "--port", "a", code=int(status != "ok"))["a"]["status"] == status


def test_a_port_that_only_a_point_reaches_meets_the_edge_draws(project, gpu):
    # Its kernel has the name of the first port's, and is launched from the same line.
    drops_nan = scale_port("if (i < n) y[i] = fmaxf(3 * x[i], -1e30f);")
    pattern = SCALE | {"points": {"large": {"N": 4001}}}
    project.add("scale", pattern, a=deferring("N > 2000"), other=drops_nan)
    result = project.by_port("check", "--device", gpu, "--port", "a", "--point", "large", code=1)["a"]
    assert result["status"] == "wrong"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (None, "a.cu: it defers to 'other', and no such port lies beside it"),
        (deferring("True"), "a.cu: it defers to 'other', which defers too"),
        (scale_port(plan="//@ compiler(nvcc)"), "both must be sources for one compiler"),
        (scale_port().replace(", i32(N)", ""), "other.cu:2: launch gives 2 arguments"),
    ],
)
def test_a_fault_of_the_other_port_counts_only_where_it_is_needed(project, other, message):
    project.add("scale", SCALE, a=deferring("N > 2000"), **({"other": other} if other else {}))
    built = {one["point"]: one for one in project.results("build", "--arch", "sm_90", "--port", "a", code=1)}
    assert (built["ragged"]["status"], built["large"]["status"]) == ("ok", "compile_error")
    assert message in built["large"]["reason"]


def test_an_edit_of_the_other_port_is_a_new_version(project):
    hashes = set()
    for comment in ("// one", "// two"):
        project.add("scale", SCALE, a=deferring("True"), other=scale_port(before=comment))
        hashes.add(
            project.by_port("sweep", *HOST, *QUICK, "--port", "a", "--point", "ragged")["a"]["source_hash"]
        )
    assert len(hashes) == 2


def test_a_bundle_holds_the_other_port_and_its_headers(project):
    ports = {"other": scale_port(before='#include "_more.cuh"'), "_more.cuh": ""}
    project.add("scale", SCALE, a=deferring("True"), **ports)
    project.run("bundle", "--corpus", "corpus", "--port", "a", "--arch", "host", "--out", "b.tar.gz")
    with tarfile.open(project.folder / "b.tar.gz") as bundle:
        packed = {name.rpartition("/")[2] for name in bundle.getnames() if "patterns/scale/" in name}
    assert packed == {"pattern.json", "a.cu", "other.cu", "_more.cuh"}
