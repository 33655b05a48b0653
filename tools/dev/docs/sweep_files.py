"""Prints the sweep that the manual reports as one CSV, for `isokern import`.

An export of that sweep has 9 MB, most of it launches that differ little from one another. So docs/ keeps
two files with a row for each result: the times as text, and compressed, what the audit reads beside them.
"""

import csv
import json
import lzma
import sys
from pathlib import Path
from typing import TextIO

Row = dict[str, str]

DOCS = Path(__file__).resolve().parents[3] / "docs"
TIMES_FILE = "results.csv"
AUDIT_FILE = "results-audit.csv.xz"

KEY_COLUMNS = ["pattern", "point", "port"]
TIMES_COLUMNS = [
    *("status", "kernel_us", "round_kernel_us", "reason", "flags", "family"),
    *("bytes_read", "bytes_written", "flops"),
    *("device", "timer", "cache_state", "estimator", "compiler", "compiler_version"),
]
AUDIT_COLUMNS = [
    *("device_uuid", "sms", "round_control_us"),
    *("options", "constants", "fixed_sizes", "tuning", "launches"),
    *("pattern_hash", "source_hash", "gate_hash", "measured"),  # These keep versions of a port apart.
]

# CUPTI counts whole nanoseconds, and a median may fall between two.
ROUND_DECIMALS = 4

csv.field_size_limit(sys.maxsize)


def read_rows(file: TextIO) -> list[Row]:
    return list(csv.DictReader(file))


def write_rows(file: TextIO, rows: list[Row], columns: list[str]) -> None:
    writer = csv.DictWriter(file, [*KEY_COLUMNS, *columns], extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


def with_short_rounds(row: Row) -> Row:
    rounds = [round(us, ROUND_DECIMALS) for us in json.loads(row["round_kernel_us"] or "[]")]
    return row | {"round_kernel_us": json.dumps(rounds, separators=(",", ":")) if rounds else ""}


def write_packed(file: Path, rows: list[Row], more_columns: list[str]) -> None:
    """A sweep that the manual keeps in one compressed file."""
    with lzma.open(file, "wt", encoding="utf-8", newline="", preset=9 | lzma.PRESET_EXTREME) as text:
        columns = [*TIMES_COLUMNS, *AUDIT_COLUMNS, "language", "mirror_group", *more_columns]
        write_rows(text, [with_short_rounds(row) for row in rows], columns)


def read_packed(file: Path) -> list[Row]:
    with lzma.open(file, "rt", encoding="utf-8", newline="") as text:
        return read_rows(text)


def split_new_export(folder: Path = DOCS) -> None:
    """Makes the two files of a whole export that was saved as results.csv, and leaves any other alone."""
    with (folder / TIMES_FILE).open(encoding="utf-8", newline="") as file:
        rows = read_rows(file)
    if rows and "launches" not in rows[0]:
        return
    if len({row["run"] for row in rows}) != 1:
        raise ValueError(f"{folder / TIMES_FILE} must be the export of one run; name it to 'isokern export'")
    with lzma.open(folder / AUDIT_FILE, "wt", encoding="utf-8", newline="") as file:
        write_rows(file, rows, AUDIT_COLUMNS)
    with (folder / TIMES_FILE).open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [with_short_rounds(row) for row in rows], TIMES_COLUMNS)


def read_sweep(folder: Path = DOCS) -> list[Row]:
    def keys(rows: list[Row]) -> list[list[str]]:
        return [[row[column] for column in KEY_COLUMNS] for row in rows]

    with (folder / TIMES_FILE).open(encoding="utf-8", newline="") as file:
        times = read_rows(file)
    audit = read_packed(folder / AUDIT_FILE)
    if keys(times) != keys(audit) or "launches" in times[0]:
        raise ValueError(
            f"{folder / TIMES_FILE} and {AUDIT_FILE} are not of one sweep; "
            f"save a whole export as {TIMES_FILE}, and run 'make docs'"
        )
    return [first | second for first, second in zip(times, audit, strict=True)]


if __name__ == "__main__":
    write_rows(sys.stdout, read_sweep(), [*TIMES_COLUMNS, *AUDIT_COLUMNS])
