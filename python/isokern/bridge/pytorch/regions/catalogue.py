"""The distinct regions, with their points and how often each model runs those. Earlier captures count too."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from ...failures import Failure, summary
from ...values import Json
from ..modules import CALL_FILE, KEPT
from .printing import Printed


@dataclasses.dataclass
class Entry:
    kind: str
    source: str
    points: list[Json]
    call: Json | None = None

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / "repro.py").write_text(self.source)
        (folder / "meta.json").write_text(json.dumps({"kind": self.kind}) + "\n")
        if self.call:
            (folder / CALL_FILE).write_text(json.dumps(self.call) + "\n")
        points = ",\n".join(json.dumps(point, sort_keys=True) for point in self.points)
        (folder / "shapes.json").write_text(f'{{"points": [\n{points}\n]}}\n')


def read_entry(folder: Path) -> Entry:
    try:
        kind = json.loads((folder / "meta.json").read_bytes())["kind"]
        points = json.loads((folder / "shapes.json").read_bytes())["points"]
        points = [{key: point[key] for key in ("shape_hash", "models", "inputs")} for point in points]
        return Entry(kind, (folder / "repro.py").read_text(), points)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Failure("crashed", f"{folder}: an earlier capture cannot be read: {summary(error)}") from error


class Catalogue:
    def __init__(self, corpus: Path) -> None:
        self.entries = {folder.parent.name: read_entry(folder) for folder in corpus.glob(f"*/{KEPT}")}
        self.changed: set[str] = set()

    def forget(self, model: str) -> None:
        """Its points stay, since results and ports may refer to them."""
        for name, entry in self.entries.items():
            for point in entry.points:
                if point["models"].pop(model, None):
                    self.changed.add(name)

    def drop(self, names: Iterable[str]) -> None:
        """A region is named by its hash. A whole function keeps its name when it changes, and starts anew."""
        for name in names:
            self.entries.pop(name, None)

    def count(self, model: str, region: Printed) -> None:
        if region.name not in self.entries:
            self.entries[region.name] = Entry(region.kind, region.source, [], region.call)
        points = self.entries[region.name].points
        shape_hash = region.point or hashlib.sha256(json.dumps(region.arguments).encode()).hexdigest()[:8]
        point = next((point for point in points if point["shape_hash"] == shape_hash), None)
        if point is None:
            points.append(point := {"shape_hash": shape_hash, "models": {}, "inputs": region.arguments})
        point["models"].setdefault(model, {"occurrences": 0})["occurrences"] += 1
        self.changed.add(region.name)

    def write(self, root: Path) -> None:
        for name in self.changed:
            self.entries[name].write(root / name)
