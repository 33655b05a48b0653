"""`compare --fast-p`: KernelBench's share of problems that are right and fast enough."""

import pytest

# `mine` is 4, 1.25 and 0.5 times as fast, wrong at d, and missing at e. At f there is nothing to beat.
TIMES = """pattern,point,port,status,kernel_us
a,p,model,ok,100
b,p,model,ok,100
c,p,model,ok,100
d,p,model,ok,100
e,p,model,ok,100
a,p,mine,ok,25
b,p,mine,ok,80
c,p,mine,ok,200
d,p,mine,wrong,
f,p,mine,ok,1
"""


@pytest.fixture
def timed(project):
    (project.folder / "times.csv").write_text(TIMES)
    project.run("import", "times.csv", "--name", "run")
    return project


def test_a_wrong_or_missing_result_counts_against_the_share(timed):
    flags = [word for p in (0, 1, 2, 4) for word in ("--fast-p", p)]
    shares = timed.json("compare", "model", "mine", *flags)["fast_p"]
    assert [(one["p"], one["fast_p"], one["points"]) for one in shares] == [
        (0, 0.6, 5),
        (1, 0.4, 5),
        (2, 0.2, 5),
        (4, 0, 5),
    ]
    assert "0.400" in timed.run("compare", "model", "mine", "--fast-p", 1).stdout


@pytest.mark.parametrize("text", ["fast", "-1", "inf", ""])
def test_a_speedup_is_a_number_of_zero_or_more(timed, text):
    assert "--fast-p" in timed.run("compare", "model", "mine", "--fast-p", text, code=2).stderr
