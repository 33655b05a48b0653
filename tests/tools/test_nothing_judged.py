"""Exit code 0 means that something was judged."""

import pytest
from harness import QUICK, SCALE, scale_port

COMMANDS = {
    "check": ("check", "--device", "host"),
    "build": ("build", "--arch", "sm_90"),
    "sweep": ("sweep", "--device", "host", *QUICK),
}
NEVER = scale_port(plan="//@ require(N < 0)")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_whose_ports_are_all_unsupported_fails_and_names_one(project, command):
    done = project.add("scale", SCALE, never=NEVER).run(*COMMANDS[command], code=2)
    assert "nothing could be judged; never at scale/" in done.stderr
    assert "requires N < 0" in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_one_port_that_is_judged_is_enough_and_so_is_the_floor_alone(project, command):
    project.add("scale", SCALE, never=NEVER, plain=scale_port())
    assert {one["status"] for one in project.results(*COMMANDS[command])} == {"ok", "unsupported"}
    assert {one["status"] for one in project.results(*COMMANDS[command], "--port", "floor")} == {"ok"}


@pytest.mark.parametrize("command", ["check", "sweep"])
def test_a_pattern_with_no_size_for_the_device_fails(project, command):
    imported = {key: value for key, value in SCALE.items() if key != "checks"} | {"origin": "test"}
    done = project.add("scale", imported, plain=scale_port()).run(*COMMANDS[command], code=2)
    assert "nothing could be judged" in done.stderr


def test_a_pattern_of_views_has_nothing_to_time(project, device):
    project.add("view", SCALE | {"reference": ["y = x[1:]"]}, empty="// Nothing to launch.\n")
    series = ("--port", "empty", "--port", "floor", "--port", "generic", "--port", "eager")
    found = project.results("sweep", "--device", device, *series, code=2)
    assert {one["status"] for one in found} == {"unsupported"}
    assert all("views of its inputs" in one["reason"] for one in found)


def test_a_check_of_no_port_does_not_pass(project):
    project.add("scale", SCALE)
    assert "there is no port" in project.run("check", "--device", "host", code=2).stderr


def test_sides_that_never_ran_are_not_called_alike(project):
    project.add("scale", SCALE, never=NEVER, nor=NEVER)
    project.run("sweep", "--device", "host", "--port", "never", "--port", "nor", code=2)
    assert "both sides are unsupported" in project.run("diff", "never", "nor", code=2).stderr
