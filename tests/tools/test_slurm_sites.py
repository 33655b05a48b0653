"""`sweep --slurm` where one real node cannot play the site: several clusters, or a failing squeue."""

import os
import signal
import sys

import pytest
from harness import QUICK, ROOT, SCALE, scale_port, wait_until

SWEEP = ("sweep", "--slurm", "--shards", 2, "--device", "host", "--port", "a", "--name", "n", *QUICK)


@pytest.fixture
def site(project):
    folder = project.folder / "site"
    folder.mkdir()
    script = f"#!{sys.executable} -S\n" + (ROOT / "tests/support/slurm_stand_in.py").read_text()
    for command in ("sbatch", "squeue", "scancel"):
        (folder / command).write_text(script)
        (folder / command).chmod(0o755)
    (folder / "calls").touch()
    project.environment |= {"SITE": str(folder), "PATH": f"{folder}:{os.environ['PATH']}"}
    project.add("one", SCALE, a=scale_port()).add("two", SCALE, a=scale_port())
    return folder


def calls(site, command):
    return [line for line in (site / "calls").read_text().splitlines() if line.startswith(command)]


def statuses(project):
    return {result["pattern"]: result["status"] for result in project.results("export", "n")}


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        (["--sbatch=--clusters=far"], {"SLURM_CLUSTERS": "home"}),
        ([], {"SBATCH_CLUSTERS": "far", "SBATCH_WAIT": "1"}),
        ([], {"SQUEUE_PARTITION": "other", "SQUEUE_STATES": "all", "SCANCEL_STATE": "PENDING"}),
    ],
)
def test_tasks_are_followed_and_cancelled_wherever_they_are(project, site, options, variables):
    project.environment |= variables
    (site / "held").touch()
    sweep = project.start(*SWEEP, *options)
    wait_until(lambda: len(calls(site, "squeue")) > 1)
    sweep.send_signal(signal.SIGINT)
    _, err = sweep.communicate()
    assert sweep.returncode == 130 and "2 of 2 shards running" in err, err
    assert len(calls(site, "sbatch")) == 1
    wait_until(lambda: not project.processes(), 10)


def test_resume_finds_the_tasks_of_a_killed_command_on_each_cluster(project, site):
    (site / "held").touch()
    sweep = project.start(*SWEEP, "--sbatch=--clusters=home,far")
    wait_until(lambda: calls(site, "squeue"))
    os.kill(int((site / "home.1_2").read_text()), signal.SIGKILL)
    wait_until(lambda: any("--clusters=far" in line for line in calls(site, "squeue")))
    sweep.kill()
    assert "Submitted 1 shard as Slurm job 1 on far." in sweep.communicate()[1]

    (site / "calls").write_text("")
    sweep = project.start(*SWEEP, "--resume")
    # A call is logged before it is answered, so only a later look shows that the first report is out.
    wait_until(lambda: len(calls(site, "squeue")) > 4)
    sweep.send_signal(signal.SIGINT)
    assert "2 of 2 shards running" in sweep.communicate()[1]
    assert (calls(site, "sbatch"), project.processes()) == ([], [])


def test_a_sweep_ends_well_though_squeue_never_answers_and_a_shard_judges_nothing(project, site):
    (site / "down").touch()
    project.add("two", SCALE, a=scale_port(plan="//@ require(N < 0)"))
    err = project.run(*SWEEP).stderr
    assert err.count("Unable to contact slurm controller") == 1
    assert (len(calls(site, "sbatch")), calls(site, "scancel")) == (1, [])
    assert statuses(project) == {"one": "ok", "two": "unsupported"}


@pytest.mark.parametrize(
    ("port", "code"), [(scale_port(plan="//@ require(N < 0)"), 2), (scale_port("if (i < n) y[i] = 0;"), 1)]
)
def test_the_merged_results_decide_the_exit_code(project, site, port, code):
    project.add("one", SCALE, a=port).add("two", SCALE, a=port)
    assert "unfinished" not in project.run(*SWEEP, code=code).stderr
    assert len(calls(site, "sbatch")) == 1


def test_a_task_that_squeue_hides_is_cancelled_before_another_takes_its_place(project, site):
    (site / "held").touch()
    (site / "blind").touch()
    assert "lost 2 times" in project.run(*SWEEP, "--retries", 1, code=2).stderr
    wait_until(lambda: not project.processes(), 10)


def test_an_option_that_withholds_the_jobs_id_is_refused_before_anything_is_submitted(project, site):
    assert "--sbatch=--quiet: " in project.run(*SWEEP, "--sbatch=--quiet", code=2).stderr
    assert calls(site, "sbatch") == []
