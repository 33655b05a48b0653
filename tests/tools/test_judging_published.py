"""Figures that other people published, from their own files in $ISOKERN_TEST_DATA."""

import os
from pathlib import Path

import pytest
from test_judging import Store, csv_rows

DATA = Path(os.environ.get("ISOKERN_TEST_DATA", "")).resolve()
pytestmark = pytest.mark.skipif(
    not os.environ.get("ISOKERN_TEST_DATA"), reason="ISOKERN_TEST_DATA is not set"
)

FILES = {
    "triton": "cutile-study/triton_merged.json",
    "cutile": "cutile-study/cutile_merged.json",
    "merged": "cutile-study/comparison_merged.csv",
    "early": "cutile-study/comparison_pre_fix_787.json",
    "ref": "nvbench/test_ref.json",
    "cmp": "nvbench/test_cmp.json",
}
COUNTS = ("points", "valid_base", "valid_other", "comparable", "faster", "tied", "slower")
GRADES = ("GOOD", "AT_FLOOR", "BAD_ORACLE", "NUMERICS_WORSE_THAN_COMPILED")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("published"))
    for name, file in FILES.items():
        store.run("import", DATA / file, "--name", name)
    return store


@pytest.mark.parametrize("sides", [("triton:", "cutile:"), ("merged:triton", "merged:cutile")])
def test_the_cutile_study(published, sides):
    figures = published.json("compare", *sides, "--tie", "0")
    assert [figures[name] for name in COUNTS] == [3089, 2831, 2195, 2077, 225, 52, 1800]
    assert figures["patterns"] == 830
    assert [figures["geomean"], figures["median"]] == pytest.approx([1.7094246799, 1.1071712093], abs=1e-10)
    assert figures["pattern_geomean"] == pytest.approx(3.357, abs=5e-4)
    assert [figures["grades"]["base"][grade] for grade in GRADES] == [493, 1737, 601, 138]
    assert [figures["grades"]["other"][grade] for grade in GRADES] == [67, 745, 1383, 155]
    assert [round(row["ratio"]) for row in figures["top_slower"][:3]] == [380, 338, 231]
    assert any("each pattern counted once the geomean is 3.357x" in text for text in figures["cautions"])
    assert {pair["verdict"] for pair in published.json("audit", *sides)["pairs"]} == {"unknown"}


def test_the_study_before_its_fixes(published):
    figures = published.json("compare", "early:triton", "early:cutile", "--tie", "0")
    assert [figures[name] for name in COUNTS] == [2983, 2454, 2363, 2343, 212, 40, 2091]
    assert [figures["geomean"], figures["median"]] == pytest.approx([2.1045967804, 1.1722408027], abs=1e-10)


def test_the_fixes_on_the_points_that_both_have(published):
    moved = published.json("compare", "merged:triton", "merged:cutile", "--before", "early")["before"]
    assert moved["common_points"] == 1724
    common = [moved["common_geomean_before"], moved["common_geomean_after"]]
    assert common == pytest.approx([1.6959, 1.3719], abs=5e-5)


def test_the_study_layout_rebuilds_the_study_s_own_file(published):
    def cells(text):
        def value(name, cell):
            return float(cell) if cell and not name.endswith(("dir", "hash", "status")) else cell

        return [[(name, value(name, cell)) for name, cell in row.items()] for row in csv_rows(text)]

    ours = published.run("compare", "triton:", "cutile:", "--format", "csv", "--layout", "study").stdout
    assert cells(ours) == cells((DATA / FILES["merged"]).read_text())
    published.run("compare", "cutile:", "triton:", "--format", "csv", "--layout", "study", code=2)


def test_nvbench(published):
    figures = published.json("compare", "ref:", "cmp:")
    assert [figures["points"], figures["comparable"]] == [126, 88]
    assert [figures["geomean"], figures["median"]] == pytest.approx([0.99996133, 0.99999005], abs=5e-9)
