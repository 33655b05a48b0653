"""What people are shown of the 3,100 results of the published sweep: short, narrow, and in plain words."""

import re
import subprocess
import sys

import pytest
from harness import ISOKERN, ROOT, Project
from test_report import browse, needs_browser

WIDEST = 120


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("study"))
    sweep = subprocess.check_output([sys.executable, ROOT / "tools/dev/docs/sweep_files.py"])
    (project.folder / "study.csv").write_bytes(sweep)
    project.run("import", "study.csv", "--name", "study")
    project.run("report", "--out", "out")
    return project


@pytest.mark.parametrize(
    ("command", "most_lines"),
    [
        ("runs", 2),
        ("show gemm_bf16", 40),
        ("audit compile tuned", 80),
        ("diff tuned tuned@clang", 50),
        ("compare compile tuned", 170),
    ],
)
def test_the_answer_fits_a_terminal(study, command, most_lines):
    lines = study.run(*command.split()).stdout.splitlines()
    assert 1 < len(lines) <= most_lines and max(map(len, lines)) <= WIDEST


@pytest.mark.parametrize("command", ["show gemm_bf16 --all", "audit compile tuned --all-rows", "runs --all"])
def test_a_flag_shows_the_rest_within_the_terminals_own_width(study, command, monkeypatch):
    monkeypatch.setitem(study.environment, "COLUMNS", "100")
    whole, brief = (study.run(*words).stdout for words in (command.split(), command.split()[:-1]))
    assert len(whole) > len(brief) and max(map(len, whole.splitlines())) <= 100


def test_people_get_names_and_grades_in_words_and_programs_as_they_were(study):
    shown = study.run("show", "softmax", "--port", "eager").stdout
    assert "softmax_warp_forward<c10::BFloat16" in shown and "_ZN" not in shown
    assert "_ZN" in study.run("show", "softmax", "--port", "eager", "--format", "json").stdout
    assert "_ZN" not in study.run("audit", "compile", "tuned").stdout
    compared = study.run("compare", "tuned", "tuned@clang").stdout
    assert "faster than compile" in compared and not re.search("GOOD|AT_FLOOR|BAD_ORACLE", compared)
    assert "GOOD" in study.json("compare", "tuned", "tuned@clang")["grades"]["base"]


def test_the_report_is_small_and_opens_with_what_went_wrong(study):
    assert (study.folder / "out/report.html").stat().st_size < 3_000_000
    opening = (study.folder / "out/report.md").read_text().split("## Overview")[0]
    assert re.search(r"tuned.?@clang +\| rowwise.?_quantize +\| wrong +\| +3 ", opening)


@needs_browser
def test_the_page_has_failures_then_versions_then_causes_and_leaves_the_rungs_out(study):
    seen = browse(
        study.folder,
        """
        seen.titles = texts("#overview tr.choice button");
        all("#overview tr.choice")[seen.titles.indexOf("cutile against triton")].click();
        await settled();
        seen.cards = all("section.card").map((card) => card.id).slice(0, 4);
        [seen.headline] = texts("#headline");
        [seen.causes] = texts("#causes");
        """,
    )
    assert seen["cards"] == ["wrong", "headline", "causes", "comparisons"]
    assert "Triton 3.6.0" in seen["headline"] and "cuTile 1.9.0" in seen["headline"]
    assert "cutile has an occupancy of" in seen["causes"]
    assert (
        "tuned against compile" in seen["titles"] and "register_tiles against compile" not in seen["titles"]
    )


def test_without_a_gpu_the_first_sweep_ends_on_a_real_comparison(project):
    command = [ROOT / "tools/setup/first_sweep.sh", ISOKERN, "gelu", "--device", "host", "--rep", "3"]
    printed = subprocess.check_output(command, cwd=project.folder, text=True)
    verdicts, comparison = printed.split("tuned against naive")
    assert re.search(r"gelu +\w+ +tuned +ok", verdicts) and "device NVIDIA H200" in " ".join(
        comparison.split()
    )
