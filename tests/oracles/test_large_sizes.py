"""What shows only at a large size: a part of a reduction left out, and one wrong sample among many."""

import json
import re

import pytest
from harness import QUICK, SCALE, Project, scale_port

LARGE = 3_000_000
SMALL = 1000


def reduction(reference, **spec):
    """The large size is a check too, so that the host meets it."""
    return {
        "inputs": {"x": {"dtype": "f32", "shape": ["N"], **spec}},
        "reference": [reference],
        "points": {"point": {"N": LARGE}},
        "checks": {"small": {"N": SMALL}, "large": {"N": LARGE}},
    }


def port(step, result, dropped="false", ctype="float"):
    """`dropped` says which elements it leaves out at the large size."""
    return f"""//@ launch(k, grid=1, block=1, args=[x, y, i32(N)])
extern "C" __global__ void k(const float* x, {ctype}* y, int n) {{
  double sum = 0, count = 0;
  int best = 0;
  for (int i = 0; i < n; ++i) {{
    if (n > {SMALL} && ({dropped})) continue;
    const double v = x[i];
    count += 1;
    {step};
  }}
  *y = {result};
}}
"""


DROPPED = {"whole": "false", "last_tenth": "i >= n / 10 * 9", "every_tenth_tile": "i / 256 % 10 == 3"}
REDUCTIONS = {
    "norm": ("y = sqrt(sum(x * x))", "sum += v * v", "sqrt(sum)", "float"),
    "mean_of_those_seen": ("y = mean(x * x)", "sum += v * v", "sum / count", "float"),
    "argmax": (
        "y = argmax(x)",
        "if (x[best] == x[best] && (v > x[best] || v != v)) best = i",
        "best",
        "long long",
    ),
}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_port_that_drops_a_tenth_at_the_point_alone_is_refused(project, gpu, name):
    reference, step, result, ctype = REDUCTIONS[name]
    pattern = reduction(reference) | {"checks": {"small": {"N": SMALL}}}
    project.add(
        name, pattern, **{port_name: port(step, result, rule, ctype) for port_name, rule in DROPPED.items()}
    )
    found = project.by_port("check", "--device", gpu, "--point", "point", "--seed", 1, code=1)
    assert {port_name for port_name, one in found.items() if one["status"] == "ok"} == {"whole"}


@pytest.mark.parametrize(("name", "size"), [("norm", 300_000), ("argmax", 20_000)])
def test_a_port_that_drops_a_tenth_at_a_large_check_is_refused(project, name, size):
    reference, step, result, ctype = REDUCTIONS[name]
    pattern = reduction(reference) | {"checks": {"large": {"N": size}}}
    project.add(
        name, pattern, **{port_name: port(step, result, rule, ctype) for port_name, rule in DROPPED.items()}
    )
    found = project.by_port("check", "--device", "host", "--seed", 1, code=1)
    assert {port_name for port_name, one in found.items() if one["status"] == "ok"} == {"whole"}


def test_a_sum_that_cannot_be_thinned_is_unverified_and_says_why(project):
    # Added one by one to a sum of millions, each of these terms is rounded up to 0.625.
    pattern = reduction("y = sum(expand(x[:, None], [N, 1500]))", fill="uniform(0.6, 0.61)", stress=False)
    pattern["checks"]["large"]["N"] = 2000
    pattern["checks"]["small"]["N"] = 5
    project.add("held", pattern, whole=port("sum += 1500 * v", "sum"))
    found = {one["point"]: one for one in project.results("check", "--device", "host", "--seed", 1)}
    assert (found["small"]["status"], found["large"]["status"]) == ("ok", "unverified")
    assert re.search(
        'pattern.json:.* could lose a tenth .* take "stress": false off x', found["large"]["reason"]
    )


CANCELLING = SCALE | {
    "reference": ["y = (3 * x + C) - C"],
    "points": {"large": {"N": 77, "C": 0.0}},
    "checks": {"strong": {"N": 77, "C": 0.0}, "weak": {"N": 77, "C": 1e9}},
}


@pytest.fixture(scope="module")
def cancelling(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("cancelling"))
    project.add("cancelling", CANCELLING, one=scale_port(), other=scale_port())
    project.run("sweep", "--device", "host", "--name", "run", *QUICK)
    return project


def test_an_unverified_result_keeps_its_time_and_says_what_to_change(cancelling):
    found = {one["point"]: one for one in cancelling.results("export") if one["port"] == "one"}
    assert (found["strong"]["status"], found["weak"]["status"]) == ("ok", "unverified")
    assert found["weak"]["kernel_us"] > 0
    assert re.match("zeros pass for y.*choose fills", found["weak"]["reason"])


def test_an_unverified_result_enters_no_ratio(cancelling):
    assert cancelling.json("compare", "one", "other")["comparable"] == 1
    rows = [line for line in cancelling.run("show", "cancelling").stdout.splitlines() if "unverified" in line]
    assert len(rows) == 2
    assert not any("%" in row for row in rows)


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_unverified_result_comes_back_from_an_export(cancelling, form):
    (cancelling.folder / f"run.{form}").write_text(cancelling.run("export", "--format", form).stdout)
    cancelling.run("import", f"run.{form}", "--name", "again", "--db", f"{form}.db")
    before, after = (cancelling.results("export", "--db", db) for db in ("isokern.db", f"{form}.db"))
    assert [(one["status"], one["kernel_us"]) for one in after] == [
        (one["status"], pytest.approx(one["kernel_us"])) for one in before
    ]


@pytest.mark.parametrize(
    ("constant", "stress", "status"),
    [
        ("zeros([N])", True, "ok"),
        ("x * 0", False, "ok"),
        ("cast(x > 100, f32)", False, "unverified"),
        ("cast(x > 100, f32)", True, "wrong"),
    ],
)
def test_a_constant_output_is_ok_only_if_no_input_could_change_it(project, constant, stress, status):
    pattern = json.loads(json.dumps(SCALE))
    pattern["inputs"]["x"]["stress"] = stress
    pattern |= {"reference": ["y = 3 * x", f"z = {constant}"], "outputs": ["y", "z"]}
    project.add("constant", pattern, zeros=scale_port(plan="//@ zero(z)"))
    code = {"ok": 0, "wrong": 1, "unverified": 2}[status]
    assert project.by_port("check", "--device", "host", code=code)["zeros"]["status"] == status


@pytest.mark.parametrize("cache_state", ["cold", "warm"])
def test_one_wrong_timed_sample_of_a_large_output_is_refused(project, device, cache_state):
    """The checks run the same program far fewer times, and a warm sample is every second run."""
    size = 100_000
    count = '__device__ int calls;\nextern "C" __global__ void count() { ++calls; }'
    once = scale_port(
        "if (i < n) y[i] = i == 77777 && (calls == 151 || calls == 152) ? 0 : 3 * x[i];",
        "//@ launch(count, grid=1, block=1, args=[])",
        count,
    )
    project.add(
        "scale", SCALE | {"points": {"large": {"N": size}}, "checks": {"same": {"N": size}}}, once=once
    )
    sweep = ("sweep", "--device", device, "--port", "once", "--cache-state", cache_state)
    # On a GPU so short a kernel is timed on copies, and one of them then makes as many runs.
    reason = project.by_port(*sweep, code=1)["once"]["reason"]
    assert re.match(r"(while it was timed|when run again): y\[77777\]", reason)


def test_what_decides_the_work_is_the_same_in_every_sweep(project):
    """The port prints the inputs of each run."""
    inputs = {
        "x": {"dtype": "f32", "shape": ["N"]},
        "length": {"dtype": "i32", "shape": [1], "fill": "uniform(1, N + 1)"},
        "share": {"dtype": "f32", "shape": [1], "fill": "uniform(0, 1)"},
    }
    reference = ["y = where(arange(N) < length, 3 * x, 0)", "z = where(share > 0.5, 1.0, share)"]
    body = (
        "if (i < n) y[i] = i < *length ? 3 * x[i] : 0;"
        'if (i == 0) *z = *share > 0.5f ? 1 : *share, printf("inputs %d %f %f\\n", *length, *share, *x);'
    )
    source = scale_port(body).replace("args=[x, y,", "args=[x, length, share, z, y,")
    source = source.replace("float* y,", "const int* length, const float* share, float* z, float* y,")
    project.add(
        "lengths", SCALE | {"inputs": inputs, "reference": reference, "outputs": ["y", "z"]}, mine=source
    )

    def timed_inputs(seed):
        printed = project.run("sweep", "--device", "host", "--port", "mine", "--seed", seed).stderr
        runs = re.findall(r"inputs (\S+) (\S+) (\S+)", printed)
        return max(set(runs), key=runs.count)

    first, second = timed_inputs(1), timed_inputs(2)
    assert first[:2] == second[:2]
    assert first[2] != second[2]
