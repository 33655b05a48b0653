"""The tutorial and the README's example do what they say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ISOKERN, ROOT

pytest.importorskip("torch")


def test_the_tutorial_runs_as_it_is_written(new_project):
    """A block of code that opens with a file's name is saved, and a block of shell is run."""
    project, printed = new_project(), []
    path = f"{ISOKERN.parent}:{Path(sys.executable).parent}:{project.environment['PATH']}"
    environment = project.environment | {"PATH": path, "PYTHONPATH": str(ROOT / "python")}
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S
    ):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", code],
                cwd=project.folder,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
            printed.append(done.stdout)
        elif language == "json":
            (file,) = project.folder.glob("mine/*/pattern.json")
            assert [line for line in code.splitlines() if line.strip() not in file.read_text()] == []
        else:
            (project.folder / re.match(r"(?:#|//) ([\w.]+)", code)[1]).write_text(code)
    assert "[('by_hand', 'ok'), ('hasty', 'wrong')" in printed[0] and "1 passed" in printed[1]
    assert re.search(r"\bswiglu +ok\b", "".join(printed))
    assert "By model" in printed[-1]
    assert project.json("compare", "generic", "swiglu")["comparable"] == 1


def test_the_readme_shows_what_its_example_prints(tmp_path):
    code, shown = re.findall(r"^```\w+\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    untimed = [re.sub(r"ok +[\d.]+", "ok", text).split() for text in (printed, shown)]
    assert untimed[0] == untimed[1]
