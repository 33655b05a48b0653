"""A side of a comparison is one version of each port, built in one way, and every output says which."""

import csv
import io
import json

import pytest
from harness import QUICK, SCALE, scale_port

SWEEP = ("sweep", "--device", "host", *QUICK)
TWO_CHECKS = SCALE | {"checks": {"one": {"N": 1001}, "two": {"N": 77}}}
EDITED = scale_port("if (i < n) y[i] = x[i] * 3;")
OUTDATED = "a: not measured with its newest source, checks, compiler and options"


@pytest.fixture
def swept(project):
    project.add("scale", TWO_CHECKS, a=scale_port(), b=scale_port())
    project.run(*SWEEP, "--name", "first", "--port", "a", "--port", "b")
    return project


def runs_by_point(project, *arguments):
    text = project.run("compare", "b", "a", "--format", "csv", *arguments).stdout
    return {row["point"]: row["other_run"] or row["dropped"] for row in csv.DictReader(io.StringIO(text))}


@pytest.mark.parametrize(
    ("port", "arguments"), [(EDITED, ()), (scale_port(), ("--option=-DTRY",)), (scale_port(), ("--sms", 7))]
)
def test_a_point_that_lacks_the_newest_version_is_not_covered(swept, port, arguments):
    swept.add("scale", TWO_CHECKS, a=port).run(
        *SWEEP, "--name", "second", "--port", "a", "--point", "one", *arguments
    )
    assert runs_by_point(swept) == {"one": "second", "two": OUTDATED}
    assert runs_by_point(swept, "--point", "t*") == {"two": OUTDATED}
    assert "missing from a" in swept.run("compare", "b", "a", "--fail-if-slower", "9999%", code=1).stdout
    shown = swept.results("show", "scale", "--port", "a")
    assert [(one["point"], one["run"]) for one in shown] == [("one", "second")]


def test_a_point_counts_even_if_both_sides_lack_it(swept):
    swept.add("scale", TWO_CHECKS, a=EDITED, b=EDITED).run(*SWEEP, "--point", "one")
    compared = swept.json("compare", "b", "a")
    assert (compared["points"], compared["comparable"]) == (2, 1)
    swept.run("report", "b", "a", "--out", "page")
    assert OUTDATED in (swept.folder / "page/report.html").read_text()


def test_an_experiment_on_one_pattern_is_not_mixed_with_the_others(swept):
    swept.add("other", SCALE, a=scale_port(), b=scale_port())
    swept.run(*SWEEP, "other", "--name", "experiment", "--option=-DTRY")
    compared = swept.json("compare", "b", "a")
    assert (compared["points"], [row["pattern"] for row in compared["rows"]]) == (3, ["other"])
    assert swept.json("compare", "b", "a", "--pattern", "scale")["comparable"] == 2


def test_a_port_that_is_put_back_has_its_earlier_results_again(swept):
    swept.add("scale", TWO_CHECKS, a=EDITED).run(*SWEEP, "--port", "a")
    swept.add("scale", TWO_CHECKS, a=scale_port())
    swept.run(*SWEEP, "--name", "back", "--port", "a", "--point", "one")
    assert runs_by_point(swept) == {"one": "back", "two": "first"}


def test_a_tuned_series_is_one_version_whatever_its_values_at_each_point(project):
    project.add(
        "scale", TWO_CHECKS, a=scale_port(plan="//@ B = tune(1, 2)\n//@ require((B == 1) == (N > 99))")
    )
    for point in ("one", "two"):
        project.run("tune", *SWEEP[1:], "--port", "a", "--point", point)
    assert project.json("compare", "a", "a@best")["other_origins"][0]["results"] == 2


@pytest.mark.parametrize("dated", [True, False])
def test_an_old_export_is_not_made_new_by_importing_it(swept, dated):
    exported = swept.json("export")
    for one in exported["results"] if not dated else []:
        del one["measured"]
    (swept.folder / "old.json").write_text(json.dumps(exported))
    swept.add("scale", TWO_CHECKS, a=EDITED).run(*SWEEP, "--name", "today")
    swept.run("import", "old.json", "--name", "last_year")
    assert runs_by_point(swept) == {"one": "today", "two": "today"}
    assert swept.json("compare", "last_year:a", "today:a")["comparable"] == 2


def test_a_newer_export_from_elsewhere_is_the_newest(swept):
    swept.run(*SWEEP, "--db", "far.db")
    exported = swept.run("export", "--db", "far.db").stdout
    (swept.folder / "far.csv").write_text(exported)
    swept.run("import", "far.csv", "--name", "far")
    assert runs_by_point(swept) == {"one": "far", "two": "far"}
    (swept.folder / "far.csv").write_text(exported.replace("Z,", " PM,"))
    assert "not a time such as" in swept.run("import", "far.csv", "--name", "again", code=2).stderr


def test_a_union_that_is_asked_for_is_given_with_a_caution(swept):
    swept.add("scale", TWO_CHECKS, a=EDITED).run(*SWEEP, "--name", "fix", "--point", "one")
    compared = swept.json("compare", "first+fix:b", "first+fix:a")
    assert compared["comparable"] == 2
    assert [text for text in compared["cautions"] if text.startswith("The runs of")] == [
        "The runs of first+fix:a differ in a port's source, checks, compiler or options."
    ]


def test_every_output_names_each_sides_runs_compiler_and_options(swept):
    version = swept.results(*SWEEP, "--name", "trial", "--port", "a", "--option=-DTRY")[0]["compiler_version"]
    texts = [
        swept.run(command, "b", "a", "--format", form).stdout
        for command in ("compare", "audit")
        for form in ("table", "markdown", "csv", "json")
    ]
    texts.append(swept.run("diff", "b", "a").stderr)
    swept.run("report", "b", "a", "--out", "page")
    texts += [file.read_text() for file in (swept.folder / "page").iterdir()]
    for text in texts:
        plain = " ".join(text.replace("\\", "").split())
        assert [word for word in ("first", "trial", version, "-DTRY") if word not in plain] == []


def test_a_time_that_does_not_say_where_it_was_taken_never_pairs_with_the_hosts(swept):
    (swept.folder / "typed.csv").write_text("pattern,point,port,status,kernel_us\nscale,one,a,ok,2.1\n")
    swept.run("import", "typed.csv", "--name", "typed")
    assert swept.json("compare", "first:a", "typed:a", "--mix-conditions")["comparable"] == 0


def test_any_port_can_claim_to_mirror_another(swept):
    swept.add("scale", TWO_CHECKS, c=scale_port(plan="//@ mirrors(a)"))
    stored = swept.results(*SWEEP, "--port", "c", "--port", "floor")
    assert {(one["language"], one["mirror_group"]) for one in stored if one["port"] == "c"} == {("cuda", "a")}
    assert [swept.json("audit", base, "c")["mirrors"] for base in "ab"] == [True, False]
    swept.run("report", "--out", "page")
    comparisons = json.loads((swept.folder / "page/report.json").read_text())["comparisons"]
    assert (comparisons[-1]["base"], comparisons[-1]["other"]) == ("a", "c")


def test_a_median_of_an_older_run_meets_a_median_and_keeps_its_grade(swept):
    assert swept.json("compare", "b", "a")["estimator"] == "midmean"
    swept.run(*SWEEP, "--name", "old", "--port", "a", "--port", "floor", "--estimator", "median")
    mixed = swept.json("compare", "old:a", "first:a")
    assert (mixed["estimator"], mixed["comparable"]) == ("median", 2)
    assert swept.json("compare", "old:a", "first:a", "--estimator", "midmean")["comparable"] == 2
    graded = swept.json("compare", "first:a", "first:b", "--baseline", "old:floor")
    assert (graded["estimator"], sum(graded["grades"]["other"].values())) == ("midmean", 2)
