"""The packages, `make install`, and the shells' completion."""

import json
import os
import shutil
import subprocess

import pytest
from harness import ISOKERN, QUICK, ROOT, SCALE, scale_port, slow_port

BUILD = ISOKERN.parents[1]
needs_build = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="needs the build's folder"
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_deb(folder):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", folder)
    (package,) = folder.glob("*.deb")
    assert "libstdc++6" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def from_tarball(folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", folder)
    (package,) = folder.glob("*.tar.gz")
    run("tar", "xzf", package, "-C", folder)
    return folder / package.name.removesuffix(".tar.gz")


def from_install(folder):
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    return folder / "prefix"


@needs_build
@pytest.mark.parametrize("install", [from_deb, from_tarball, from_install])
def test_an_installation_that_was_moved_uses_its_own_files(install, tmp_path):
    prefix = install(tmp_path).rename(tmp_path / "moved here")
    home = prefix / "lib/isokern"
    # Only the installed header has this name, and only the installed corpus this port.
    with (home / "corpus/include/isokern/math.cuh").open("a") as header:
        header.write("constexpr int kInstalled = 1;\n")
    naive = (home / "corpus/patterns/bias_gelu/naive.cu").read_text()
    (home / "corpus/patterns/bias_gelu/marked.cu").write_text(
        f"{naive}#include <isokern/math.cuh>\nstatic_assert(kInstalled);\n"
    )
    isokern = prefix / "bin/isokern"
    swept = run(
        isokern,
        "sweep",
        "bias_gelu",
        "--port",
        "marked",
        "--device",
        "host",
        *QUICK,
        "--format",
        "json",
        cwd=tmp_path,
    )
    assert {result["status"] for result in json.loads(swept)["results"]} == {"ok"}
    assert "--corpus" in subprocess.run([isokern, "new", "mine"], capture_output=True, text=True).stderr
    run(isokern, "new", "mine", "--corpus", tmp_path / "own")
    assert (tmp_path / "own/pattern.schema.json").exists()
    assert run(isokern, "--version") == run(ISOKERN, "--version")

    # A Python that only says how it was called shows the bridge, from where `setup extras` puts its own.
    python = tmp_path / "data/isokern/extras/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/called\n')
    python.chmod(0o755)
    environment = {
        name: value for name, value in os.environ.items() if name not in ("ISOKERN_CACHE", "ISOKERN_PYTHON")
    }
    environment |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "XDG_DATA_HOME": str(tmp_path / "data")}
    run(isokern, "doctor", env=environment)
    assert f"{home}/python/bridge.py" in (tmp_path / "called").read_text()
    assert (home / "python/bridge.py").exists() and (home / "lib/libisokern_worker.so").exists()
    assert "Apache License" in (prefix / "share/doc/isokern/copyright").read_text()
    if install is from_install:
        run(
            isokern,
            "build",
            "bias_gelu",
            "--port",
            "naive",
            "--point",
            "one",
            "--arch",
            "sm_90",
            env=environment,
        )
        assert list((tmp_path / "cache/isokern").glob("v*/*/*"))


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        (["sw"], ["sweep"]),
        (["serve"], []),
        (["sweep", "--res"], ["--resume"]),
        (["sweep", "--cache-state", ""], ["cold", "warm"]),
        (["sweep", "--corpus", "corpus", "--resume", "s"], ["scale", r"some\ \$\(thing\)"]),
        (["check", "--corpus", "corpus", "scale", "--port", "m"], ["mine"]),
        (["check", "--corpus", "corpus", "--point", "r"], ["ragged"]),
        (["compare", "n"], ["nightly:"]),
        (["sweep", "--db", ""], []),
    ],
)
def test_bash_completes(project, typed, offers):
    project.add("scale", SCALE, mine=scale_port()).add("some $(thing)", SCALE, more=scale_port())
    (project.folder / "r.csv").write_text("pattern,point,port,status,kernel_us\na,b,c,ok,1\n")
    project.run("import", "r.csv", "--name", "nightly")
    script = r"""source <("$1" completion bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _isokern "$1"; printf '%s\n' "${COMPREPLY[@]}" """
    assert [
        line
        for line in run("bash", "-c", script, "bash", ISOKERN, *typed, cwd=project.folder).splitlines()
        if line
    ] == offers


def test_the_example_workflow_fails_a_slower_pull_request(project):
    workflow = (ROOT / "docs/examples/kernels.yml").read_text().splitlines()
    commands = [
        line.strip().removeprefix("- run: ") for line in workflow if " isokern " in line and "#" not in line
    ]
    assert len(commands) == 3
    for side, port in (("base", scale_port()), ("head", slow_port(3))):
        project.corpus = project.folder / side / "kernels"
        project.add("scale", SCALE, tuned=port)
    environment = project.environment | {
        "PATH": f"{ISOKERN.parent}:{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    shell = ["bash", "-eo", "pipefail", "-c"]
    codes = [
        subprocess.run(
            [*shell, command.replace("--device 0", "--device host")],
            cwd=project.folder,
            env=environment,
            capture_output=True,
        ).returncode
        for command in commands
    ]
    assert codes == [0, 0, 1]
    assert "slower" in (project.folder / "summary.md").read_text()
