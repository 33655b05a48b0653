"""A side that is the fastest of several series."""

import csv
import io
import random

import pytest

TIMES = """pattern,point,port,kernel_us,status
p,small,eager,10,ok
p,small,compile,4,ok
p,small,vendor,1,wrong
p,small,tuned,2,ok
p,large,eager,100,ok
p,large,compile,400,ok
p,large,tuned,200,ok
q,only,eager,,unsupported
q,only,compile,,crashed
q,only,tuned,5,ok
"""


@pytest.fixture
def stored(project):
    (project.folder / "times.csv").write_text(TIMES)
    project.run("import", "times.csv", "--name", "all")
    return project


@pytest.mark.parametrize("side", ["eager,compile,vendor", "all:vendor,compile,eager"])
def test_each_point_takes_its_fastest_valid_series(stored, side):
    compared = stored.json("compare", side, "tuned")
    rows = {row["point"]: (row["base_port"], row["ratio"]) for row in compared["rows"]}
    assert rows == {"small": ("compile", 0.5), "large": ("eager", 2)}
    assert (compared["points"], compared["geomean"]) == (3, pytest.approx(1))
    assert "crashed" in str(compared["dropped"])
    shares = "compile at 1 (timed at 2), eager at 1 (timed at 2), vendor at 0 (timed at 0)"
    assert any(f"ports, not compilers: {shares}" in caution for caution in compared["cautions"])


def test_either_side_or_both_may_be_one(stored):
    table = stored.run("compare", "eager,compile", "tuned,compile", "--format", "csv").stdout
    rows = {row["point"]: row for row in csv.DictReader(io.StringIO(table))}
    assert [rows["large"][key] for key in ("base_port", "port", "ratio")] == ["eager", "tuned", "2"]
    stored.run("report", "tuned", "eager,compile", "--out", "page")
    assert "ports, not compilers" in (stored.folder / "page/report.md").read_text()


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        (("eager,compil", "tuned"), "no results of port 'compil'"),
        (("eager,", "tuned"), "no results of port ''"),
        (("eager,compile", "all:"), "needs one port on the other side"),
        (("eager,compile", "tuned", "--port", "tuned"), "leave out --port"),
        (("vendor", "tuned", "--baseline", "eager,compile"), "--baseline takes one port"),
    ],
)
def test_a_side_that_cannot_be_meant_is_refused(stored, sides, message):
    assert message in stored.run("compare", *sides, code=2).stderr


def test_a_port_with_a_comma_in_its_name_is_itself(stored):
    (stored.folder / "more.csv").write_text(
        'pattern,point,port,kernel_us,status\np,small,"eager,compile",8,ok\n'
    )
    stored.run("import", "more.csv", "--name", "more")
    assert stored.json("compare", "eager,compile", "tuned")["geomean"] == pytest.approx(0.25)


def imported(project, header, rows):
    (project.folder / "times.csv").write_text(
        "\n".join([f"status,{header}", *(f"ok,{row}" for row in rows)]) + "\n"
    )
    project.run("import", "times.csv", "--name", "all")


def test_a_faster_series_under_another_timer_is_not_passed_over(project):
    rows = ["p,x,eager,100,cupti", "p,x,compile,4,events", "p,x,tuned,50,cupti"]
    imported(project, "pattern,point,port,kernel_us,timer", [*rows, "q,x,eager,2,cupti", "q,x,tuned,2,cupti"])
    compared = project.json("compare", "eager,compile", "tuned")
    assert (compared["comparable"], compared["geomean"]) == (1, pytest.approx(1))
    assert "timer" in str(compared["dropped"])


def test_the_least_of_equal_series_is_not_called_faster_than_another(project):
    noise = random.Random(1)
    rows = [f"p{i},x,{port},{noise.gauss(100, 1.8)}" for i in range(200) for port in "abcd"]
    imported(project, "pattern,point,port,kernel_us", rows)
    compared = project.json("compare", "a,b,c", "d", "--fail-if-slower", "1%")
    low, high = compared["geomean_ci"]
    assert low < 1 < 1.01 < compared["geomean"] < high


def test_the_audit_names_the_winner(stored):
    pairs = stored.json("audit", "eager,compile", "tuned")["pairs"]
    assert {pair["point"]: pair["base_port"] for pair in pairs} == {"small": "compile", "large": "eager"}
