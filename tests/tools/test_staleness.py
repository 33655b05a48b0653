"""What is kept from before, by a resumed sweep, a tuning or the cache, is what measuring again would give."""

import resource
import signal
import sqlite3

import pytest
from harness import QUICK, SCALE, needs, scale_port, slow_port
from test_measuring import HOST, SWEEP, tunable

RUN = (*SWEEP, "--name", "run")
AGAIN = pytest.mark.parametrize(
    "again", [(*RUN, "--resume"), (*SWEEP, "--only", "changed")], ids=["resume", "only"]
)


@AGAIN
def test_an_ok_is_not_kept_past_a_new_check(project, again):
    project.add("scale", SCALE, a=scale_port("if (i < n && i < 2000) y[i] = 3 * x[i];")).run(*RUN)
    project.add("scale", SCALE | {"checks": SCALE["checks"] | {"long": {"N": 2500}}})
    assert project.by_port(*again, "--point", "ragged", code=1)["a"]["status"] == "wrong"


@AGAIN
def test_an_ok_is_not_kept_once_an_input_may_be_stressed(project, again):
    relu = SCALE | {"reference": ["y = relu(x)"]}
    calm = {"inputs": {"x": SCALE["inputs"]["x"] | {"stress": False}}}
    project.add("relu", relu | calm, a=scale_port("if (i < n) y[i] = fmaxf(x[i], 0);")).run(*RUN)
    assert project.add("relu", relu).by_port(*again, code=1)["a"]["status"] == "wrong"


@AGAIN
def test_a_floor_follows_the_patterns_bytes(project, again):
    project.add("scale", SCALE).run(*RUN)
    assert project.add("scale", SCALE | {"bytes_read": "N"}).by_port(*again)["floor"]["bytes_read"] == 1001


@AGAIN
def test_results_for_another_number_of_multiprocessors_are_not_kept(project, again):
    project.add("scale", SCALE, a=scale_port()).run(*RUN, "--sms", 1)
    assert [one["sms"] for one in project.results(*again, "--sms", 2)] == [2, 2]


@AGAIN
def test_a_timeout_is_tried_again_once_the_limit_is_higher(project, again):
    only_a = ("--port", "a", "--rep", 1, "--rounds", 1)
    project.add("scale", SCALE, a=slow_port(40))
    first = project.results("sweep", *HOST, "--name", "run", *only_a, "--timeout", 0.02, code=1)
    assert [one["status"] for one in first] == ["timeout"]
    again = [word for word in again if word not in QUICK]
    project.start(*again, *only_a, "--timeout", 0.02).communicate()
    assert project.results("export") == first
    assert project.by_port(*again, *only_a)["a"]["status"] == "ok"


@pytest.mark.parametrize("other", [("--option=-DTRY",), ("--cache-state", "warm")])
def test_after_an_experiment_the_usual_build_counts_as_changed(project, other):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP, "--port", "a", *other)
    assert [len(project.results(*SWEEP, "--port", "a", "--only", "changed")) for _ in range(2)] == [1, 0]


def test_a_new_compiler_counts_as_a_change(project):
    project.add("scale", SCALE, a=scale_port()).run(*SWEEP)
    with sqlite3.connect(project.folder / "isokern.db") as store:
        store.execute("UPDATE results SET compiler_version = 'g++ 1.0' WHERE port = 'a'")
    assert set(project.by_port(*SWEEP, "--only", "changed")) == {"a"}


def test_only_measures_again_within_a_resumed_run(project):
    first = project.add("scale", SCALE, a=scale_port("")).by_port(*RUN, code=1)
    assert project.by_port(*RUN, "--resume", code=1) == first
    assert (
        project.by_port(*RUN, "--resume", "--only", "failed", code=1)["a"]["measured"]
        > first["a"]["measured"]
    )


def test_a_resumed_run_compiles_again_what_did_not_compile(project):
    project.add("scale", SCALE, a=scale_port()).run(*RUN)
    with sqlite3.connect(project.folder / "isokern.db") as store:
        store.execute("UPDATE results SET status = 'compile_error', reason = 'killed' WHERE port = 'a'")
    assert project.by_port(*RUN, "--resume")["a"]["status"] == "ok"


def test_a_temporary_folder_with_no_room_is_not_the_ports_fault(project):
    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    project.add("scale", SCALE).run(*RUN)
    # No cache has this port, and its source alone is past the limit. The reference's kernels are within it.
    project.add("scale", SCALE, a=scale_port(before=f"// {project.folder} {'.' * 3_000_000}"))
    failed = project.run(*RUN, "--resume", preexec_fn=allow_only_small_files, code=2)
    assert "too little room to compile in" in failed.stderr
    assert set(project.by_port("export")) == {"floor"}


def test_a_sweep_that_waits_for_the_store_says_so_and_can_be_interrupted(project):
    project.add("scale", SCALE).run(*SWEEP)
    holder = sqlite3.connect(project.folder / "isokern.db")
    holder.execute("BEGIN EXCLUSIVE")
    sweep = project.start(*SWEEP)
    assert any("waiting for another process to release its lock" in line for line in sweep.stderr)
    sweep.send_signal(signal.SIGINT)
    sweep.communicate(timeout=30)
    assert sweep.returncode == 130


@pytest.mark.parametrize("other", [("--option=-DTRY",), ("--cache-state", "warm")])
def test_a_tuning_belongs_to_its_options_and_cache_state(project, other):
    project.add("scale", SCALE, a=tunable([0, 0, 0])).run("tune", *HOST, *QUICK, *other)
    assert "not tuned" in project.by_port(*SWEEP, "--port", "a@best", code=2)["a@best"]["reason"]
    assert project.by_port(*SWEEP, "--port", "a@best", *other)["a@best"]["status"] == "ok"


def test_a_smaller_search_keeps_a_better_winner(project):
    project.add("scale", SCALE, a=tunable([12, 12, 0])).run("tune", *HOST, *QUICK)
    assert project.by_port("tune", *HOST, *QUICK, "--limit", 1)["a@best"]["tuning"] == {"CHOICE": 2}


def test_a_search_of_a_billion_combinations_varies_every_parameter(project):
    names = "ABCDEFGHI"
    plan = "".join(f"//@ {name} = tune({', '.join(map(str, range(10)))})\n" for name in names)
    project.add("scale", SCALE, a=scale_port(plan=plan + "//@ require(A + I != 9)"))
    built = project.results("build", *HOST, "--port", "a", "--candidates", 30)
    tried = [dict(one.split("=") for one in row["port"][2:-1].split()) for row in built if row["port"] != "a"]
    assert (len(tried), tried[0]) == (30, dict.fromkeys(names, "0"))
    assert min(len({one[name] for one in tried}) for name in names) >= 9
    assert all(int(one["A"]) + int(one["I"]) != 9 for one in tried)


@pytest.mark.parametrize("compiler", ["host", "nvcc", "clang"])
def test_the_environment_gives_a_compiler_no_header_and_no_option(project, compiler):
    needs(*([] if compiler == "host" else [compiler]))
    (project.folder / "factor.h").write_text("#define FACTOR 3")
    # The host's build is preceded by NVRTC's, which reads no variable.
    before = "#ifdef __CUDACC_RTC__\n#define FACTOR 3\n#elif !defined(FACTOR)\n#include <factor.h>\n#endif"
    project.add("scale", SCALE, a=scale_port("if (i < n) y[i] = FACTOR * x[i];", before=before))
    project.environment |= {
        "CPATH": str(project.folder),
        "CPLUS_INCLUDE_PATH": str(project.folder),
        "NVCC_APPEND_FLAGS": "-DFACTOR=3",
        "CCC_OVERRIDE_OPTIONS": "+-DFACTOR=3",
    }
    target = HOST if compiler == "host" else ("--arch", "sm_90", "--compiler", compiler)
    build = ("build", "--port", "a", "--point", "ragged", *target)
    assert "factor.h" in project.results(*build, code=1)[0]["reason"]
    project.run(*build, "--include", project.folder)


@pytest.mark.parametrize(
    "option", ["-iquote.", "-Xcompiler=-O2,-I.", "-Wp,-include,a.h", "@flags", "--options-file=f"]
)
def test_no_option_brings_in_files_that_the_cache_would_miss(project, option):
    project.add("scale", SCALE, a=scale_port())
    assert "with --include" in project.run("build", *HOST, f"--option={option}", code=2).stderr


def test_a_module_on_the_python_path_is_part_of_a_ports_source(project):
    (project.folder / "modules").mkdir()
    project.environment["PYTHONPATH"] = str(project.folder / "modules")
    port = (
        "#@ compiler(triton)\n#@ launch(k, grid=1, args=[x, y])\nimport triton\nfrom factors import THREE\n"
    )
    project.add("scale", SCALE, **{"a.py": port})
    hashes = set()
    for value in (3, 4):
        (project.folder / "modules/factors.py").write_text(f"THREE = {value}")
        hashes.add(project.by_port("check", *HOST, "--port", "a", code=2)["a"]["source_hash"])
    assert len(hashes) == 2
