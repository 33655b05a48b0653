"""The wheel that ISOKERN_WHEEL names, installed into a new environment away from the checkout."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

WHEEL = os.environ.get("ISOKERN_WHEEL")
pytestmark = pytest.mark.skipif(not WHEEL, reason="needs ISOKERN_WHEEL, from make wheel")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a program of that environment, which nothing else is told of."""
    folder = tmp_path_factory.mktemp("installed")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("ISOKERN", "PYTHON"))
    }

    def run(program, *arguments, before=(), code=0):
        command = [*before, folder / "my env/bin" / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + (done.stderr if code else "")

    subprocess.run([sys.executable, "-m", "venv", folder / "my env"], check=True)
    run("python", "-m", "pip", "install", "--quiet", "--no-compile", WHEEL)
    run.folder = folder
    return run


def test_the_command_has_its_corpus_and_takes_cuda_from_nvidias_wheels(run):
    bare = "env -u CUDA_HOME -u CUDA_PATH -u LD_LIBRARY_PATH PATH=/usr/bin"
    hide = f'mount -t tmpfs none /usr/local && exec {bare} "$@"'
    without_toolkit = ["unshare", "--mount", "--map-root-user", "sh", "-c", hide, "sh"]
    if subprocess.run([*without_toolkit, sys.executable, "-V"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace, to hide the toolkit in")
    listed = json.loads(run("isokern", "doctor", "--format", "json", before=without_toolkit))
    assert "my env/lib" in next(one["detail"] for one in listed["components"] if one["name"] == "CUPTI")
    arguments = ("check", "bias_gelu", "--port", "tuned", "--device", "host", "--format", "json")
    checked = json.loads(run("isokern", *arguments, before=without_toolkit))
    assert {result["status"] for result in checked["results"]} == {"ok"}


def test_the_api_says_that_it_needs_pytorch_and_then_uses_the_environments(run):
    assert "pip install torch" in run("python", "-c", "import isokern; isokern.compare(abs, abs, ())", code=1)
    if not (torch := importlib.util.find_spec("torch")):
        pytest.skip("needs PyTorch; run make extras")
    (packages,) = run.folder.glob("my env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{Path(torch.origin).parents[1]}\n")
    script = """import isokern, torch
report = isokern.compare(lambda x: 2 * x, {"sum": lambda x: x + x, "square": torch.square}, torch.randn(9))
print(*(record["status"] for record in isokern.results(run=report.run)))
"""
    assert run("python", "-c", script) == "ok wrong\n"
    assert "square" in run("isokern", "export")
