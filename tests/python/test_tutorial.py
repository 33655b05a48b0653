"""docs/tutorial.md does what it says."""

import re
import subprocess

import pytest
from harness import ISOKERN, ROOT

pytest.importorskip("torch")


def test_the_tutorial_runs_as_it_is_written(new_project):
    """A block of code that opens with a file's name is saved, and a block of shell is run."""
    project, printed = new_project(), []
    environment = project.environment | {"PATH": f"{ISOKERN.parent}:{project.environment['PATH']}"}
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
    assert re.search(r"\bswiglu +ok\b", "".join(printed))
    assert "By model" in printed[-1]
    assert project.json("compare", "generic", "swiglu")["comparable"] == 1
