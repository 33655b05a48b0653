"""A sweep that the manual reports, imported into a store of its own."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweep_files import KEY_COLUMNS, Row, write_rows

PYTORCH = ("eager", "compile", "compile_tuned", "vendor", "cublas")
# A side of a comparison is a series, or several with commas between them, of which the fastest counts.
FASTEST_PYTORCH = ",".join(PYTORCH)
LARGE_MEGABYTES = 16
OWN_COLUMNS = ("traits", "sizes")  # The manual's, which no export has.


@dataclass
class Point:
    pattern: str
    name: str
    family: str
    megabytes: float
    flops: int
    us: dict[str, float] = field(default_factory=dict)  # Of each series that was ok.

    def has(self, side: str) -> bool:
        return any(series in self.us for series in side.split(","))

    def fastest(self, side: str) -> str:
        return min(filter(self.has, side.split(",")), key=self.us.__getitem__)

    def time(self, side: str) -> float:
        return self.us[self.fastest(side)]

    def ratio(self, base: str, other: str) -> float:
        return self.time(other) / self.time(base)

    def teraflops(self, series: str) -> float:
        return self.flops / self.us[series] / 1e6


def is_large(point: Point) -> bool:
    return point.megabytes >= LARGE_MEGABYTES


class Study:
    def __init__(self, isokern: Path, scratch: Path, rows: list[Row]) -> None:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self.isokern, self.db, self.rows = isokern, folder / "study.db", rows
        points: dict[tuple[str, str], Point] = {}
        for row in self.rows:
            megabytes = (int(row["bytes_read"]) + int(row["bytes_written"])) / 1e6
            new = Point(row["pattern"], row["point"], row["family"], megabytes, int(row["flops"]))
            point = points.setdefault((new.pattern, new.name), new)
            if row["status"] == "ok":
                point.us[row["port"]] = float(row["kernel_us"])
        self.points = sorted(points.values(), key=lambda point: point.pattern)
        with (folder / "study.csv").open("w", encoding="utf-8", newline="") as file:
            write_rows(file, rows, [name for name in rows[0] if name not in (*KEY_COLUMNS, *OWN_COLUMNS)])
        self.ask("import", folder / "study.csv", "--name", "study")

    def ask(self, *arguments: str | Path) -> Any:
        command = [self.isokern, *arguments, "--db", self.db, "--format", "json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def having(self, *sides: str, where: Callable[[Point], bool] = lambda _: True) -> list[Point]:
        return [point for point in self.points if all(map(point.has, sides)) and where(point)]
