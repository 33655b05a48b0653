"""The manual's figures, against the sweep in docs/results.csv and against the gate."""

import csv
import json
import math
import re
import shutil
import subprocess

import figures
import pytest
from harness import ISOKERN
from language_figures import read_languages
from new_size_figures import read_new_sizes
from real_figures import RealSweep
from serving_figures import read_serving
from study import Study
from sweep_files import AUDIT_FILE, DOCS, TIMES_FILE, read_sweep, split_new_export


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(ISOKERN, tmp_path_factory.mktemp("study"), read_sweep())


def test_every_table_is_what_the_sweep_gives(study, tmp_path):
    others = [Study(ISOKERN, tmp_path, rows) for rows in (read_serving(), read_languages(), read_new_sizes())]
    blocks = figures.all_blocks(study, RealSweep(ISOKERN, tmp_path), *others)
    asked = [block[2] for page in figures.PAGES for block in figures.BLOCK.finditer(page.read_text())]
    assert sorted(asked) == sorted(blocks)
    for page in figures.PAGES:
        assert page.read_text() == figures.filled(page, blocks), "run 'make docs'"


def test_the_geomeans_follow_from_the_times_without_isokern():
    with (DOCS / "results.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok"]
    us = {(row["pattern"], row["point"], row["port"]): float(row["kernel_us"]) for row in rows}
    for (*point, port), time in list(us.items()):
        if port in ("eager", "compile", "compile_tuned", "vendor", "cublas"):
            us[*point, "fastest"] = min(time, us.get((*point, "fastest"), math.inf))
    page = (DOCS / "results.md").read_text().replace("PyTorch's fastest", "`fastest`")
    stated = re.findall(r"^\| `(\S+)` \| `(\S+)` \| ([\d.]+) \| .* of (\d+) \|$", page, re.MULTILINE)
    assert {("tuned", "fastest"), ("cutile", "triton")} < {row[:2] for row in stated}
    for other, base, geomean, count in stated:
        logs = [
            math.log(us[*point, other] / time)
            for (*point, port), time in us.items()
            if port == base and (*point, other) in us
        ]
        assert (f"{math.exp(sum(logs) / len(logs)):.3f}", len(logs)) == (geomean, int(count))


def test_the_published_sweep_stays_under_a_megabyte():
    assert sum((DOCS / name).stat().st_size for name in (TIMES_FILE, AUDIT_FILE)) < 1e6, "run 'make docs'"


def test_the_times_alone_import_and_compare_alike(study, project):
    project.run("import", DOCS / TIMES_FILE, "--name", "times")
    alone, whole = project.json("compare", "triton", "cutile"), study.ask("compare", "triton", "cutile")
    for figure in ("comparable", "geomean", "geomean_ci", "faster", "tied", "slower"):
        assert alone[figure] == whole[figure]


def test_a_new_export_is_split_without_losing_what_the_pages_need(study, tmp_path):
    def export():
        with (tmp_path / TIMES_FILE).open("w") as file:
            command = [ISOKERN, "export", "study", "--pattern", "softmax", "--db", study.db]
            subprocess.run(command, stdout=file, check=True)

    def summaries(rows):
        nested = ("round_kernel_us", "launches")
        return {
            (row["point"], row["port"]): (float(row["kernel_us"]), *(json.loads(row[key]) for key in nested))
            for row in rows
            if row["pattern"] == "softmax"
        }

    export()
    split_new_export(tmp_path)
    split_new_export(tmp_path)  # `make docs` may run any number of times.
    assert len(read_sweep(tmp_path)) > 40
    assert summaries(read_sweep(tmp_path)) == summaries(study.rows)

    shutil.copy(DOCS / AUDIT_FILE, tmp_path)
    with pytest.raises(ValueError, match="not of one sweep"):
        read_sweep(tmp_path)


FORGETS_THE_LAST_TERM = """//@ launch(forgetful, grid=1, block=1, args=[x, y, i32(N)])
extern "C" __global__ void forgetful(const float* x, float* y, int n) {
  double sum = 0;
  for (int i = 0; i < n - 1; ++i) sum += exp(double(x[i]));
  y[0] = log(sum);
}
"""


def test_the_worked_allowance_is_what_the_gate_allows(project):
    page = (DOCS / "method.md").read_text()
    pattern = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    project.add("worked", pattern, forgetful=FORGETS_THE_LAST_TERM)
    result = project.by_port("check", "--device", "host", "--port", "forgetful", code=1)["forgetful"]
    assert re.search(r"^    (y\[0\]: .*)$", page, re.MULTILINE)[1] in result["reason"]
    assert f"Its margin is {result['margin']:.0f}," in page
    allowance = float(re.search(r"^\| `y` .* (\S+) \|$", page, re.MULTILINE)[1])
    assert result["max_abs_error"] / result["margin"] == pytest.approx(allowance, abs=0.005e-5)
