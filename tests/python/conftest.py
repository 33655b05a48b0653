"""Run these with the Python of `make extras`. With another, the tests that need a missing compiler skip."""

import functools
import importlib.util
import json
import os
import subprocess
import sys

import pytest
from harness import ISOKERN, ROOT, Project

from isokern.bridge.folders import use_own_torch_cache

# Triton reads this as it is imported. It lets the tests run kernels on the CPU; the bridge ignores it.
os.environ["TRITON_INTERPRET"] = "1"
if importlib.util.find_spec("torch"):
    use_own_torch_cache()


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes projects whose compilers are those of the Python that runs the tests."""

    def make():
        project = Project(tmp_path_factory.mktemp("project"))
        project.environment["ISOKERN_PYTHON"] = sys.executable
        return project

    return make


@pytest.fixture(scope="session")
def dump_reference():
    def run(*arguments):
        return subprocess.check_output(
            [ISOKERN.with_name("dump_reference"), *arguments], text=True
        ).splitlines()

    return run


@pytest.fixture(scope="session")
def corpus_checks(dump_reference):
    """Gives the checks of one pattern of the corpus, with their inputs and references."""

    @functools.lru_cache(maxsize=1)
    def checks_of(pattern):
        checks = [json.loads(line) for line in dump_reference(ROOT / "corpus/patterns", pattern)]
        assert checks
        assert [check["error"] for check in checks if "error" in check] == []
        return checks

    return checks_of
