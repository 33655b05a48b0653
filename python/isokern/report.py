"""What the API returns. Every number in it comes from the `isokern` command."""

import dataclasses
import html
from collections.abc import Iterator
from typing import Any

from .bridge.values import Json

# JSON has no such numbers, so they travel as text.
NUMBER_FIELDS = ("kernel_us", "span_us", "margin", "max_abs_error", "given_baseline_us", "given_speedup")


def with_numbers(record: Json) -> Json:
    return record | {name: float(record[name]) for name in NUMBER_FIELDS if isinstance(record.get(name), str)}


@dataclasses.dataclass(frozen=True)
class Result:
    """One series at one point."""

    port: str
    point: str
    status: str
    reason: str
    kernel_us: float | None
    span_us: float | None
    margin: float | None
    max_abs_error: float | None
    ratios: dict[str, float]
    """Its time over that of each series `beside` it, where both are ok."""
    record: dict[str, Any] = dataclasses.field(repr=False)
    """Every field that `isokern export` has."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @staticmethod
    def of(answer: Json) -> "Result":
        record = with_numbers(answer)
        ratios = record.pop("ratios")
        shared = {
            field.name: record[field.name] for field in dataclasses.fields(Result) if field.name in record
        }
        return Result(**shared, ratios=ratios, record=record)


class Report:
    """The results of one call, point by point. It prints as a table."""

    def __init__(
        self, answer: Json, patterns: dict[str, Json], candidates: list[str], notes: list[str]
    ) -> None:
        self.results = [Result.of(result) for result in answer["results"]]
        self.patterns = patterns
        """For each point, its pattern.json."""
        self.points = list(patterns)
        self.candidates = candidates
        self.notes = notes
        self.run: str = self.results[0].record["run"]
        """Its name in the store, or nothing if it was only gated."""
        self._table = answer

    @property
    def ok(self) -> bool:
        """Whether every candidate is, at every point."""
        return all(result.ok for result in self if result.port in self.candidates)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __contains__(self, name: object) -> bool:
        return any(result.port == name for result in self)

    def __getitem__(self, key: str | tuple[str, int | str]) -> Result:
        """`report["mine"]`; among several points, `report["mine", 0]` or with the point's name."""
        if isinstance(key, str) and len(self.points) > 1:
            raise KeyError(f"there are {len(self.points)} points; name one, as in report[{key!r}, 0]")
        name, place = (key, 0) if isinstance(key, str) else key
        point = self.points[place] if isinstance(place, int) else place
        for result in self:
            if (result.port, result.point) == (name, point):
                return result
        series = list(dict.fromkeys(result.port for result in self))
        raise KeyError(
            f"there is no {name!r} at {point!r}; the series are {series}, the points {self.points}"
        )

    def __repr__(self) -> str:
        return "\n".join([self._table["text"].rstrip(), *self.notes])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head = row("th", self._table["header"])
        body = "".join(row("td", cells) for cells in self._table["rows"])
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        # Without these classes, a notebook would typeset what lies between two dollar signs.
        table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'
