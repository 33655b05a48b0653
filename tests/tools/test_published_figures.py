"""The manual's figures, against the sweep in docs/results.csv."""

import csv
import math
import re

import figures
import pytest
from harness import ISOKERN
from study import DOCS, Study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(ISOKERN, tmp_path_factory.mktemp("study"))


def test_every_table_is_what_the_sweep_gives(study):
    asked = [block[2] for page in figures.PAGES for block in figures.BLOCK.finditer(page.read_text())]
    assert sorted(asked) == sorted(figures.BLOCKS)
    for page in figures.PAGES:
        assert page.read_text() == figures.filled(page, study), "run 'make docs'"


def test_the_geomeans_follow_from_the_times_without_isokern():
    with (DOCS / "results.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok"]
    us = {(row["pattern"], row["point"], row["port"]): float(row["kernel_us"]) for row in rows}
    stated = re.findall(
        r"^\| `(\S+)` \| `(\S+)` \| ([\d.]+) \| .* of (\d+) \|$",
        (DOCS / "results.md").read_text(),
        re.MULTILINE,
    )
    assert len(stated) >= 5
    for other, base, geomean, count in stated:
        logs = [
            math.log(us[*point, other] / time)
            for (*point, port), time in us.items()
            if port == base and (*point, other) in us
        ]
        assert (f"{math.exp(sum(logs) / len(logs)):.3f}", len(logs)) == (geomean, int(count))
