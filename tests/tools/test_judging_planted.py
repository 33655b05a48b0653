"""The audit on real sweeps of the host device: each unfair port differs from `even` in one planted way."""

import json
import re
import shlex

import pytest
from test_judging import Store

PATTERN = {
    "format": 1,
    "summary": "Doubles each element.",
    "family": "pointwise",
    "inputs": {"x": {"dtype": "f32", "shape": ["N"]}},
    "reference": ["y = x * 2"],
    "outputs": ["y"],
    "points": {"large": {"N": 1 << 24}},
    "checks": {"ragged": {"N": 4099}},
}
KERNEL = """
extern "C" __global__ void scale(const float* from, float* to, int count, float factor) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    to[i] = from[i] * factor;
  }
}
"""


def launch(grid=160, buffers="x, y", factor=2):
    return f"//@ launch(scale, grid={grid}, block=32, args=[{buffers}, i32(N), f32({factor})])\n"


PLANS = {
    "even": launch(),
    "twin": launch(grid=200),
    "one_block": launch(grid=1),
    "small_tiles": launch(grid=320),
    "twice": launch() + launch(),
    "padded": "//@ copy = scratch(f32, [N + 29])\n"
    + launch(buffers="x, copy", factor=1)
    + launch(buffers="copy, y"),
    "fixed": "//@ constants(N)\n" + launch(),
}
CORPUS = "my 'own' corpus"
QUICK = ("--corpus", CORPUS, "--device", "host", "--warmup", "0", "--rep", "2", "--rounds", "2")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("planted"))
    folder = store.folder / CORPUS / "double"
    folder.mkdir(parents=True)
    (folder / "pattern.json").write_text(json.dumps(PATTERN))
    for port, plan in PLANS.items():
        (folder / f"{port}.cu").write_text(plan + KERNEL)
    store.run("sweep", "--name", "plain", *QUICK)
    return store


def audited(store, other):
    (pair,) = store.json("audit", "plain:even", other)["pairs"]
    return pair["verdict"], [finding["rule"] for finding in pair["findings"]], pair["handicapped"]


def test_each_planted_difference_trips_its_rule(planted):
    assert audited(planted, "plain:twin") == ("fair", [], None)
    assert audited(planted, "plain:one_block") == ("unfair", ["starved_grid", "tile_size"], "plain:one_block")
    assert audited(planted, "plain:small_tiles")[1] == ["tile_size"]
    assert audited(planted, "plain:twice") == ("unfair", ["launch_count"], "plain:twice")
    assert audited(planted, "plain:padded") == ("unfair", ["extra_copy", "launch_count"], "plain:padded")
    assert audited(planted, "plain:fixed") == ("unfair", ["specialisation"], "plain:even")


def test_a_fast_math_build_trips_precision(planted):
    planted.run("sweep", "--name", "fast", "--port", "even", "--option=--use_fast_math", *QUICK)
    assert "precision" in audited(planted, "fast:even")[1]


def test_host_times_are_labelled(planted):
    assert "say nothing about a GPU" in planted.run("compare", "plain:even", "plain:twin").stdout


def test_the_command_in_a_report_measures_the_pair_again(planted):
    planted.run("report", "plain:even", "plain:twin", "--out", "out")
    page = (planted.folder / "out/report.html").read_text()
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    command = shlex.split(data["comparisons"][0]["rows"][0]["command"])
    again = planted.json(*command[1:])["results"]
    assert sorted((each["port"], len(each["round_span_us"])) for each in again) == [("even", 2), ("twin", 2)]
