"""The commands that run kernels, as a user runs them."""

import os
import pty
import re
import signal
import subprocess

import pytest
from harness import ISOKERN, QUICK, SCALE, has_gpu, needs, scale_port, slow_port

HOST = ("--device", "host")
SWEEP = ("sweep", *HOST, *QUICK)
RIGHT = "if (i < n) y[i] = 3 * x[i];"
# Spins for WAIT nanoseconds on the host.
WAITS = RIGHT + "if (i == 0) for (long long start = clock64(); clock64() - start < WAIT;) continue;"


def test_every_command_has_an_example_in_its_help(project):
    commands = re.findall(r"^  ([a-z-]+)  ", project.run("--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert {
        "list",
        "build",
        "check",
        "sweep",
        "tune",
        "show",
        "diff",
        "selftest",
        "doctor",
        "compare",
    } <= set(commands)
    for command in commands:
        assert f"\n  isokern {command}" in project.run(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("swep", "did you mean 'sweep'?"),
        ("check scael", "did you mean 'scale'?"),
        ("check --port plian", "did you mean 'plain'?"),
        ("check --point raged", "did you mean 'ragged'?"),
        ("check --device gpu", "--device gpu: it is 'auto', 'host'"),
        ("check --device 99", "--device 99"),
        ("build --compiler clnag", "did you mean 'clang'?"),
        ("build --arch hopper", "--arch hopper"),
        ("build --option nvc:-O2", "did you mean 'nvcc'?"),
        ("build --option=-Iheaders", "--include"),
        ("sweep --rep 0", "not a number from 1"),
        ("sweep --precision tight", "needs a percentage"),
        ("sweep --resume", "needs the --name"),
        ("sweep --only some", "some"),
        ("tune --mirror plain", "two ports or more"),
        ("show scale", "isokern.db"),
    ],
)
def test_a_misuse_exits_with_2_and_says_what_to_do(project, arguments, message):
    done = project.add("scale", SCALE, plain=scale_port()).run(*arguments.split(), code=2)
    assert (done.stdout, message in done.stderr) == ("", True), done.stderr


def test_one_broken_pattern_does_not_stop_the_others(project):
    project.add("a_typo", SCALE | {"reference": ["y = rsqtr(x)"]}, plain=scale_port())
    project.add(
        "sound", SCALE, plain=scale_port(), helper="//@ launch(", **{"_shared.py": "", "notes.txt": ""}
    )
    (listed,) = project.json("list", code=2)["patterns"]
    assert listed | {"summary": ""} == {
        "name": "sound",
        "family": "test",
        "summary": "",
        "points": ["large"],
        "checks": ["ragged"],
        "ports": ["helper", "plain"],
    }
    done = project.run(*SWEEP, code=2)
    assert re.search(
        r"a_typo/pattern.json:\d+: unknown function 'rsqtr'; did you mean 'rsqrt'\?", done.stderr
    )
    assert {port: r["status"] for port, r in project.by_port("export").items()} == {
        "helper": "compile_error",
        "plain": "ok",
        "floor": "ok",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(project, encoding):
    project.add("scale", SCALE, plain=scale_port(plan="//@\tconstants(N)  # µ"))
    for file in (project.corpus / "scale").iterdir():
        file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    assert project.by_port("check", *HOST)["plain"]["status"] == "ok"


def test_a_sweep_stores_what_ran_and_compares_it(project, device):
    twice = scale_port(plan="//@ zero(y)\n//@ launch(k, grid=[2, 3], block=[4, 8], args=[x, y, i32(0)])")
    project.add(
        "scale", SCALE, plain=scale_port(), twice=twice, picky=scale_port(plan="//@ require(N % 2 == 0)")
    )
    swept = project.by_port("sweep", "--device", device, "--name", "first")
    assert (swept["picky"]["status"], swept["picky"]["reason"]) == ("unsupported", "requires N % 2 == 0")
    launches = swept["twice"]["launches"]
    assert [one["kernel"] for one in launches] == ["memset", "k", "k"]
    assert (launches[1]["grid"], launches[1]["block"]) == ([2, 3, 1], [4, 8, 1])
    assert 0 < swept["plain"]["kernel_us"] <= swept["plain"]["span_us"]
    assert swept == project.by_port("export", "first")
    samples = project.by_port("export", "--samples")["plain"]["samples"]
    assert len(samples["kernel_us"]) == 200
    ratio = swept["twice"]["kernel_us"] / swept["plain"]["kernel_us"]
    assert project.json("compare", "plain", "twice")["geomean"] == pytest.approx(ratio)


def test_with_no_gpu_a_sweep_says_so_and_uses_the_host(project):
    project.environment["CUDA_VISIBLE_DEVICES"] = ""
    done = project.add("scale", SCALE, plain=scale_port()).run("sweep", *QUICK)
    assert "No GPU" in done.stderr and "say nothing about a GPU" in done.stdout
    assert project.by_port(*SWEEP, "--point", "large", code=2)["plain"]["status"] == "unsupported"


def test_check_stores_nothing(project):
    project.add("scale", SCALE, plain=scale_port()).run("check", *HOST)
    assert not (project.folder / "isokern.db").exists()


def test_timer_settings_are_obeyed_and_stored(project):
    project.add("scale", SCALE, plain=scale_port())
    project.run(
        "sweep",
        *HOST,
        "--rep",
        7,
        "--rounds",
        3,
        "--estimator",
        "min",
        "--cache-state",
        "warm",
        "--name",
        "warm",
    )
    result = project.by_port("export", "--samples")["plain"]
    assert (len(result["samples"]["kernel_us"]), len(result["round_kernel_us"])) == (21, 3)
    assert result["kernel_us"] == pytest.approx(min(result["samples"]["kernel_us"]))
    assert (result["cache_state"], result["timer"]) == ("warm", "host")
    events = project.by_port(*SWEEP, "--timer", "events", "--precision", "0.00001%", "--time-limit", 0.05)[
        "plain"
    ]
    assert (events["timer"], events["kernel_us"], events["flags"][0]["name"]) == (
        "events",
        None,
        "precision_missed",
    )
    assert len(events["round_span_us"]) > 2


def test_without_cupti_a_sweep_stops_unless_events_are_chosen(project, gpu):
    project.add("scale", SCALE, plain=scale_port()).run("build")
    project.environment["ISOKERN_CUDA"] = "/nonexistent"
    assert "--timer events" in project.run("sweep", "--device", gpu, "--name", "run", code=2).stderr
    result = project.by_port("sweep", "--device", gpu, "--name", "run", "--timer", "events")["plain"]
    assert (result["timer"], result["kernel_us"], result["span_us"] > 0) == ("events", None, True)


def test_a_name_is_taken_once_and_resumed_only_as_it_was_measured(project):
    first = project.add("scale", SCALE, a=scale_port()).by_port(*SWEEP, "--name", "run", "--resume")
    assert "add --resume" in project.run(*SWEEP, "--name", "run", code=2).stderr
    assert (
        "--cache-state 'cold'"
        in project.run(*SWEEP, "--name", "run", "--resume", "--cache-state", "warm", code=2).stderr
    )
    second = project.add("scale", SCALE, b=scale_port()).by_port(*SWEEP, "--name", "run", "--resume")
    assert (second["a"], second["b"]["status"]) == (first["a"], "ok")
    third = project.add("scale", SCALE, a=scale_port("")).by_port(*SWEEP, "--name", "run", "--resume", code=1)
    assert (third["a"]["status"], third["b"]) == ("wrong", second["b"])


def test_only_picks_what_to_measure_again(project):
    slow = slow_port(3)
    project.add("scale", SCALE, fine=scale_port(), slow=slow, broken=scale_port("")).run(*SWEEP, code=1)
    assert set(project.by_port(*SWEEP, "--only", "failed", code=1)) == {"broken"}
    assert set(project.by_port(*SWEEP, "--only", "worst:1")) == {"slow"}
    assert not project.results(*SWEEP, "--only", "changed")
    project.add("scale", SCALE, broken=scale_port(), new=scale_port())
    assert set(project.by_port(*SWEEP, "--only", "changed")) == {"broken", "new"}


def test_results_of_a_changed_pattern_are_not_paired_with_old_ones(project):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP, "--name", "old")
    project.add("scale", SCALE | {"reference": ["y = x + 2 * x"]}).run(*SWEEP, "--name", "new")
    done = project.start("compare", "old:a", "new:a", "--format", "json")
    assert re.search(r'"comparable": ?0', done.communicate()[0])


def tunable(waits, body=WAITS):
    return scale_port(
        body, f"//@ CHOICE = tune(0, 1, 2)\n//@ constants(CHOICE, WAIT={waits}[CHOICE] * 1_000_000)"
    )


def test_tune_times_the_best_candidate_that_passes_afresh(project):
    project.add("scale", SCALE, a=tunable([30, 1, 0], "if (CHOICE == 2) return;" + WAITS))
    assert project.run("tune", *HOST, *QUICK).stderr.count("a[CHOICE=2] is wrong") == 1
    stored = project.by_port("export")
    assert (set(stored), stored["a@best"]["tuning"]) == ({"a", "a@best"}, {"CHOICE": 1})
    assert project.by_port(*SWEEP, "--port", "a@best")["a@best"]["constants"]["CHOICE"] == "1"
    project.add("scale", SCALE, a=tunable([0, 0, 0]))
    assert "run 'isokern tune'" in project.by_port(*SWEEP, "--port", "a@best", code=2)["a@best"]["reason"]


def test_build_compiles_all_that_tune_will_try(project):
    pattern = SCALE | {"checks": {"ragged": {"N": 1001}, "short": {"N": 7}}}
    project.add(
        "scale", pattern, a=scale_port(plan="//@ CHOICE = tune(0, 1, 2, 3)\n//@ constants(N, CHOICE)")
    )
    chosen = (*HOST, "--port", "a", "--point", "ragged", "--cache", "cache")
    built = project.results("build", *chosen, "--candidates", "2")
    assert {(one["point"], one["port"]) for one in built} == {("ragged", "a")} | {
        (point, f"a[CHOICE={choice}]") for point in ("ragged", "short") for choice in (0, 3)
    }
    assert "compiling" not in project.run("tune", *chosen, *QUICK, "--limit", "2", "--verbose").stderr
    assert "compiling" in project.run("tune", *chosen, *QUICK, "--verbose").stderr


def test_a_limited_search_still_moves_every_value(project):
    plan = "//@ A = tune(1, 2)\n//@ B = tune(1, 2)\n//@ constants(A, B)"
    built = project.add("scale", SCALE, a=scale_port(plan=plan)).by_port(
        "build", *HOST, "--port", "a", "--candidates", 2
    )
    assert set(built) == {"a", "a[A=1 B=1]", "a[A=2 B=2]"}


def test_a_search_that_is_stopped_keeps_the_points_that_it_finished(project):
    project.add("first", SCALE, a=tunable([0, 0, 0])).add("second", SCALE, a=tunable([9000] * 3))
    search = project.start("tune", *HOST, *QUICK)
    assert any("first ragged a@best" in line for line in search.stderr)
    search.send_signal(signal.SIGINT)
    search.communicate()
    assert project.by_port(*SWEEP, "first", "--port", "a@best")["a@best"]["status"] == "ok"


def test_a_search_in_which_nothing_can_run_says_why(project):
    project.add("scale", SCALE, a=scale_port(plan="//@ A = tune(1, 2)\n//@ constants(A)"))
    arguments = ("tune", *HOST, *QUICK, "--compiler", "clang", "--port", "a@clang")
    assert (
        "no candidate can run here: clang compiles only for a GPU" in project.run(*arguments, code=2).stderr
    )


def test_help_is_a_command_too(project):
    assert project.run("help").stdout == project.run("--help").stdout
    assert "--resume" in project.run("help", "sweep").stdout


def test_the_host_takes_a_port_that_includes_the_runtimes_header(project):
    project.add("scale", SCALE, a=scale_port(before="#include <cuda_runtime.h>"))
    assert project.by_port("check", *HOST)["a"]["status"] == "ok"


def test_a_reports_command_measures_a_loose_file_again(project):
    (project.folder / "loose.cu").write_text(scale_port())
    project.add("scale", SCALE).run(*SWEEP, "--port=loose.cu", "--port", "floor")
    project.run("report", "floor", "loose", "--out", "page")
    assert "--port floor --port loose.cu" in (project.folder / "page/report.html").read_text()


def test_a_port_with_nothing_to_tune_says_so(project):
    swept = project.add("scale", SCALE, a=scale_port()).by_port(*SWEEP, "--port", "a@best", code=2)
    assert swept["a@best"]["reason"] == "a has no tune(...) line"


def test_show_sets_no_minimum_against_a_midmean(project):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP, "--port", "floor")
    shares = []
    for estimator in ("midmean", "min"):
        project.run(*SWEEP, "--port", "a", "--estimator", estimator)
        shares += [row["of_floor"] for row in project.json("show", "scale")["speeds"] if row["port"] == "a"]
    assert [share is None for share in shares] == [False, True]


def test_the_best_values_under_another_compiler_can_be_named_in_full(project):
    project.add("scale", SCALE, a=tunable([0, 0, 0]))
    assert set(project.by_port(*SWEEP, "--port", "a@clang@best", code=2)) == {"a@clang@best"}


def test_mirrors_get_the_same_values(project):
    project.add("scale", SCALE, a=tunable([2, 3, 100]), b=tunable([100, 3, 2]))
    tuned = project.by_port("tune", *HOST, *QUICK, "--mirror", "a,b")
    assert tuned["a@best"]["tuning"] == tuned["b@best"]["tuning"] == {"CHOICE": 1}


def test_two_candidates_that_each_write_half_get_no_time(project, device):
    halves = scale_port(
        "if (i < n && i % 2 == HALF) y[i] = 3 * x[i];", "//@ HALF = tune(0, 1)\n//@ constants(HALF)"
    )
    tuned = project.add("scale", SCALE, a=halves).by_port("tune", "--device", device, *QUICK, code=1)
    assert {port: result["status"] for port, result in tuned.items()} == {"a": "wrong"}


def test_diff_shows_a_new_launch_or_binary_and_nothing_for_a_refactor(project):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP, "--name", "one")
    project.add(
        "scale",
        SCALE,
        a="// Renamed.\n" + scale_port().replace("int n)", "int count)").replace("< n", "< count"),
    )
    project.run(*SWEEP, "--name", "two")
    assert project.run("diff", "one", "two").stdout == ""
    project.add("scale", SCALE, a=scale_port("if (i < n) y[i] = x[i] + 2 * x[i];").replace("128", "64")).run(
        *SWEEP, "--name", "three"
    )
    changes = {
        one["what"]: (one["base"], one["other"])
        for one in project.json("diff", "two", "three")["differences"]
    }
    assert set(changes) == {"binary", "launch 1: grid", "launch 1: block"}
    assert changes["launch 1: block"] == ("128x1x1", "64x1x1")


def test_show_puts_the_ports_side_by_side_with_their_history(project):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP, "--name", "one")
    swept = project.by_port(*SWEEP, "--name", "two")
    shown = project.json("show", "scale", "--port", "a")
    (speed,) = (row for row in shown["speeds"] if row["port"] == "a")
    assert speed["GB/s"] == pytest.approx(8008 / swept["a"]["kernel_us"] / 1000)
    assert speed["FLOP/byte"] == 1 / 8
    assert speed["of_floor"] == pytest.approx(100 * swept["floor"]["kernel_us"] / swept["a"]["kernel_us"])
    assert [row["run"] for row in shown["history"]] == ["one", "two"]
    assert re.search(r"ragged +a +[\d.]+ +8 +128 ", project.run("show", "scale").stdout)


@pytest.mark.parametrize("language", ["--ptx", "--sass"])
def test_show_counts_the_widths_of_loads_and_stores(project, language):
    if language == "--sass":
        needs("nvdisasm")
    project.add(
        "scale", SCALE, a=scale_port("const float4 v = ((float4*)x)[i]; y[i] = v.x * v.y * v.z * v.w;")
    )
    code = project.run("show", "scale", language, "--arch", "sm_90").stdout
    assert "// global loads: 1 x 128-bit\n// global stores: 1 x 32-bit\n" in code
    assert re.search("instruction mix, .*(FMUL 3|mul [3-5])", code)


def test_selftest_reads_its_spins(project, device):
    # Whether a shared machine is quiet enough to pass is not the product's to answer for.
    process = project.start("selftest", "--device", device, "--format", "csv")
    rows = process.communicate()[0]
    assert process.returncode == ("FAILED" in rows)
    empty, error = (float(re.search(rf"{name},(.*?),", rows)[1]) for name in ("empty kernel", "100 µs spin"))
    assert empty + error > -0.7


def test_doctor_says_how_to_get_what_is_missing(project):
    project.environment["ISOKERN_PYTHON"] = "/nonexistent"
    found = {one["name"]: one for one in project.json("doctor")["components"]}
    assert found["nvrtc"]["found"] and found["driver"]["found"] == has_gpu()
    assert not found["triton"]["found"] and "isokern setup extras" in found["triton"]["detail"]


def test_progress_is_a_bar_on_a_terminal_and_lines_elsewhere(project):
    project.add("scale", SCALE, a=scale_port())
    assert "[1/1] scale ragged: a ok\n" in project.run("check", *HOST).stderr
    terminal, its_end = pty.openpty()
    project.start("check", *HOST, stderr=its_end).communicate()
    assert "[########################] 1/1" in os.read(terminal, 4096).decode()


def test_the_binary_needs_only_the_c_and_cpp_runtimes():
    needed = re.findall(
        r"^\s*(lib[\w+]+)\.so", subprocess.check_output(["ldd", ISOKERN], text=True), re.MULTILINE
    )
    assert "libc" in needed and set(needed) <= {"libc", "libm", "libstdc++", "libgcc_s"}
