"""From a ratio to its cause: `build --name`, `diff`, and the code that the store keeps."""

import csv
import json
import re
import sqlite3

import pytest
from harness import ROOT, SCALE, Project, needs

BUILD = ("--arch", "sm_90", "--point", "large")
ROWS = SCALE | {"points": {"large": {"N": 1 << 24}}}


def port(body, per_thread=1, block=256, plan="", bounds="", launch=""):
    return f"""//@ launch(k, grid=N // {per_thread * block}, block={block}, args=[x, y, i32(N)]{launch})
{plan}
extern "C" __global__ void {bounds} k(const float* __restrict__ x, float* __restrict__ y, int n) {{
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  {body}
}}
"""


WIDE = """float4 v = reinterpret_cast<const float4*>(x)[i];
  reinterpret_cast<float4*>(y)[i] = {3 * v.x, 3 * v.y, 3 * v.z, 3 * v.w};"""
HELD = """float v[96], sum = 0;
  for (int j = 0; j < 96; ++j) sum += v[j] = x[i + j * (n / 96)];
  for (int j = 0; j < 96; ++j) y[i + j * (n / 96)] = v[j] / sum;"""
LOOP = """float sum = 0;
#pragma unroll {}
  for (int j = i; j < n; j += 4096) sum += x[j];
  y[i] = sum;"""
TABLE = """float t[256];
  for (int j = 0; j < 256; ++j) t[j] = x[i] + j;
  y[i] = t[{}];"""
SECOND = "//@ launch(k, grid=1, block=32, args=[x, y, i32(N)], overlap={})"

# The kind of cause, a fast port, a slow one, and words of the explanation. They are only compiled.
PLANTED = [
    ("spills", port(HELD, 96), port(HELD, 96, bounds="__launch_bounds__(256, 8)"), r"spills \d+ bytes"),
    ("local memory", port(TABLE.format(3)), port(TABLE.format("i % 256")), "local memory"),
    ("narrow accesses", port(WIDE, 4), port("y[i] = 3 * x[i];"), "loads 32 bits at a time, not 128"),
    ("lost unrolling", port(LOOP.format(8)), port(LOOP.format(1)), "1 load in each round of its loop, not 8"),
    (
        "low occupancy",
        port(WIDE, 4),
        port(WIDE, 4, launch=", shared=100000"),
        "25%, not 100%, for its 100000 bytes",
    ),
    (
        "lost overlap",
        port(WIDE, 4, plan=SECOND.format(True)),
        port(WIDE, 4, plan=SECOND.format(False)),
        "in launch 2",
    ),
    ("more launches", port(WIDE, 4), port(WIDE, 4, plan=SECOND.format(False)), "launches 2 kernels, not 1"),
    (
        "more instructions",
        port("y[i] = x[i / 8];"),
        port("y[i] = x[i / n + i % (n - 1)];"),
        "more are integer",
    ),
]


def name_of(kind):
    return kind.replace(" ", "_")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planted"))
    for kind, fast, slow, _ in PLANTED:
        project.add(name_of(kind), ROWS, fast=fast, slow=slow)
    project.add("same", ROWS, fast=port(WIDE, 4), slow=port(WIDE.replace("3 *", "5 *"), 4))
    project.run("build", *BUILD, "--port", "fast", "--port", "slow", "--name", "built")
    return project


def with_times(project, folder, time_of):
    """A store of the same launches, as if they had been measured."""
    results = project.results("export")
    for one in results:
        one |= {"status": "ok", "reason": "", "device": "GPU", "kernel_us": time_of(one)}
    timed = Project(folder)
    (folder / "timed.json").write_text(json.dumps({"results": [one for one in results if one["kernel_us"]]}))
    timed.run("import", "timed.json", "--name", "timed")
    return timed


@pytest.mark.parametrize(("kind", "words"), [(one[0], one[3]) for one in PLANTED])
def test_a_planted_difference_is_named_as_the_cause_on_whichever_side_it_is(planted, kind, words):
    for sides in (("fast", "slow"), ("slow", "fast")):
        rows = planted.json("diff", *sides, "--pattern", name_of(kind))["differences"]
        assert re.match(f"slow .*{words}", rows[0]["likely_cause"]), rows


def test_compare_groups_the_slower_points_by_cause_and_says_nothing_where_it_knows_nothing(planted, tmp_path):
    timed = with_times(
        planted, tmp_path, lambda one: 10 + len(one["pattern"]) if one["port"] == "slow" else 10
    )
    compared = timed.json("compare", "fast", "slow")
    kinds = {row["pattern"]: (row["likely_cause"] or {}).get("kind") for row in compared["rows"]}
    assert kinds == {name_of(one[0]): one[0] for one in PLANTED} | {"same": None}
    assert {group["name"]: group["points"] for group in compared["by_cause"]} == {
        one[0]: 1 for one in PLANTED
    }
    assert "slow loads 32 bits at a time" in timed.run("compare", "fast", "slow").stdout
    printed = timed.run("diff", "fast", "slow").stdout
    ratios = [float(ratio) for ratio in re.findall(r"/large +([\d.]+)x", printed)]
    assert len(ratios) == len(kinds) and ratios == sorted(ratios, reverse=True)


def test_a_difference_that_cost_no_time_is_no_cause(planted, tmp_path):
    timed = with_times(planted, tmp_path, lambda one: 10)
    assert {row["likely_cause"] for row in timed.json("compare", "fast", "slow")["rows"]} == {None}


def test_a_run_that_was_only_built_has_no_ok_and_never_hides_a_measured_one(planted, tmp_path):
    assert {(one["status"], one["kernel_us"]) for one in planted.results("export")} == {("unverified", None)}
    assert "already has a run" in planted.run("build", *BUILD, "--name", "built", code=2).stderr
    timed = with_times(planted, tmp_path, lambda one: 10)
    timed.add("later", ROWS, fast=port(WIDE, 4), slow=port(WIDE, 4)).run("build", *BUILD, "--name", "later")
    assert timed.json("compare", "fast", "slow")["comparable"] == len(PLANTED) + 1


def test_show_prints_the_binary_that_was_stored_and_says_when_it_compiles_instead(project):
    def ptx(*more):
        return project.run("show", "scale", "--ptx", *more).stdout

    three, five = "0f40400000", "0f40A00000"
    for run, factor in (("old", "3 *"), ("again", "3 *"), ("new", "5 *")):
        project.add("scale", ROWS, a=port(WIDE.replace("3 *", factor), 4))
        project.run("build", *BUILD, "--port", "a", "--name", run)
    project.add("scale", ROWS, a=port(WIDE.replace("3 *", "7 *"), 4))
    assert three in ptx("--port", "old:a") and "as built in the run old" in ptx("--port", "old:a")
    assert five in ptx("--port", "a") and five in ptx()
    assert five not in ptx("--port", "a", "--arch", "sm_90") and "compiled now" in ptx("--arch", "sm_90")
    assert re.search(f"{three}.*\\|.*{five}", project.run("diff", "old:a", "new:a", "--ptx").stdout)
    assert "has no binary of old:b" in project.run("show", "scale", "--ptx", "--port", "old:b", code=2).stderr

    project.run("merge", "isokern.db", "--db", "merged.db")
    assert three in ptx("--port", "again:a", "--db", "merged.db")
    assert sqlite3.connect(project.folder / "merged.db").execute(
        "SELECT count(*) FROM binaries"
    ).fetchone() == (2,)


def test_tritons_ir_is_kept_beside_its_ptx(project):
    needs("triton")
    for run, options in (("four", []), ("eight", ["--option", "triton:num_warps=8"])):
        project.run("build", "gelu", "--port", "triton", "--arch", "sm_90", "--name", run, *options)
    assert re.search(
        r"num-warps. = 4.*\|.*num-warps. = 8", project.run("diff", "four", "eight", "--ir").stdout
    )
    assert "ttg." not in project.run("show", "gelu", "--port", "four:triton", "--ptx").stdout


def published_causes(project, folder, patterns, base, other):
    """The times are the published ones, and the code is what the same ports compile to."""
    with (ROOT / "docs/results.csv").open() as file:
        times = {
            (row["pattern"], row["point"], row["port"]): row["kernel_us"] for row in csv.DictReader(file)
        }
    project.run("build", *patterns, "--port", base, "--port", other, "--arch", "sm_90", "--name", "built")
    folder.mkdir()
    timed = with_times(
        project, folder, lambda one: float(times.get((one["pattern"], one["point"], one["port"]), 0))
    )
    rows = timed.json("compare", base, other)["rows"]
    return {(row["pattern"], row["point"]): row for row in rows}


def test_the_causes_of_clangs_gaps_are_those_that_the_manual_gives(project, tmp_path):
    needs("clang")
    wanted = {
        "split_heads": "local memory",
        "transpose": "local memory",
        "cdist": "spills",
        "max_pool": "few loads in flight",
        "residual_scale_cast": "few loads in flight",
    }
    rows = published_causes(project, tmp_path / "timed", wanted, "tuned", "tuned@clang")
    found = {(row["pattern"], row["likely_cause"]["kind"]) for row in rows.values() if row["ratio"] > 1.25}
    assert found == set(wanted.items())


def test_cutiles_large_f32_products_are_short_of_occupancy(project, tmp_path):
    needs("triton", "cutile")
    rows = published_causes(project, tmp_path / "timed", ["gemm_f32"], "triton", "cutile")
    of_models = ("gpt2_logits", "vit_b_down", "llama_8b_qkv_prompt", "llama_8b_down_decode")
    large = [rows["gemm_f32", point] for point in ("n4096", "n8192", *of_models)]
    assert {(row["ratio"] > 2, row["likely_cause"]["kind"]) for row in large} == {(True, "low occupancy")}
    # With a block or none for each multiprocessor, occupancy cannot be the cause.
    assert rows["gemm_f32", "n128"]["likely_cause"]["kind"] == "more instructions"
