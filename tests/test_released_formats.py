"""What earlier versions wrote or accepted. A fixture is never edited; a new format gets a new folder."""

import json
import shutil
import sqlite3

import pytest
from harness import QUICK, ROOT, needs

FORMATS = sorted((ROOT / "tests/fixtures").glob("format_*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request, project):
    shutil.copytree(request.param, project.folder, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize("merged", [False, True])
def test_a_store_opens_whole(released, merged):
    if merged:
        released.run("merge", "store.db")
    expected = json.loads((released.folder / "export.json").read_text())["results"]
    found = released.results("export", "--samples", "--db", "isokern.db" if merged else "store.db")
    assert len(found) == len(expected) > 0
    assert [
        {field: now[field] for field in then} for now, then in zip(found, expected, strict=True)
    ] == expected


def test_an_export_imports_with_the_later_of_two_runs_results(released):
    def summaries(results):
        fields = ("pattern", "point", "port", "device", "status", "kernel_us")
        return sorted(str([len(one["launches"]), *(one[field] for field in fields)]) for one in results)

    expected = json.loads((released.folder / "export.json").read_text())["results"]
    latest = {(one["point"], one["port"], one["device"]): one for one in expected}
    released.run("import", "export.json")
    assert summaries(released.results("export")) == summaries(latest.values())


def test_reading_leaves_a_store_as_it_was(released):
    before = (released.folder / "store.db").read_bytes()
    assert released.results("export", "--db", "store.db")
    assert (released.folder / "store.db").read_bytes() == before


def test_its_tunings_keep_their_options_and_its_imports_are_not_the_newest(project):
    shutil.copy(ROOT / "tests/fixtures/format_1/store.db", project.folder / "isokern.db")
    with sqlite3.connect(project.folder / "isokern.db") as store:
        store.executescript("""
            INSERT INTO runs (id, name, started, settings)
              VALUES (90, 'imported', '2030', '{"imported":"CSV"}');
            INSERT INTO runs (id, name, started, settings) VALUES (91, 'swept', '2026', '{"timer":"cupti"}');
            INSERT INTO results (id, run_id, pattern, point, port, device, status, kernel_us, tuning, options,
                                 cache_state) VALUES
              (1767225600000042, 91, 'p', 'x', 'a@best', 'H100', 'ok', 1, '{"B":2}', '["-O1","-I/x"]',
               'warm'),
              (1893456000000000, 90, 'p', 'x', 'a@best', 'H100', 'ok', 9, '{}', '[]', 'warm');
            INSERT INTO launches (result_id, position, kernel) VALUES (1893456000000000, 0, 'k');
            INSERT INTO tunings (pattern, point, port, device, choice)
              VALUES ('p', 'x', 'a', 'H100', '{"B":2}');
        """)
    found = project.results("export", "--port", "a@best")
    assert [(one["run"], one["measured"], len(one["launches"])) for one in found] == [
        ("imported", "", 1),
        ("swept", "2026-01-01T00:00:00.000042Z", 0),
    ]
    project.run("merge", "isokern.db", "--db", "new.db")
    tunings = sqlite3.connect(project.folder / "new.db").execute(
        "SELECT options, cache_state, measured FROM tunings WHERE pattern = 'p'"
    )
    assert list(tunings) == [('["-O1"]', "warm", "2026-01-01T00:00:00.000042Z")]


def test_its_pattern_and_ports_still_run_and_pair_with_its_results(released):
    now = ("--db", "store.db", "--port", "atomic")
    assert {
        one["status"] for one in released.results("sweep", *now, "--name", "now", "--device", "host", *QUICK)
    } == {"ok"}
    assert released.json("compare", "first:", "now:", *now)["comparable"] == 2


def test_its_triton_port_still_builds(released):
    needs("triton")
    built = released.results("build", "--port", "triton", "--arch", "sm_90")
    assert {one["status"] for one in built} == {"ok"}
