"""One call of `compare` or `assert_matches`: writes its patterns and ports for the service to judge."""

import os
import re
import secrets
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..bridge.failures import Failure
from ..bridge.values import Json
from ..installation import Error
from ..report import Report
from ..service import Service, service
from .candidates import Packed
from .points import Narrowing, Point, calls_of, device_of, trace_points

ON_A_GPU = ("compile", "floor")
# The host's times only show that something ran, and gating each of hundreds of samples would take it long.
HOST_TIMER = {"--warmup": "1", "--rep": "3", "--rounds": "2"}
OWN_SERIES = r"eager|compile(_tuned)?|floor|generic|cublas|auto_(cuda|triton|cutile)"


def name_of(function: Any, otherwise: str) -> str:
    if isinstance(function, str | os.PathLike):
        return Path(function).stem
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() and name.isascii() and name.strip("_") else otherwise


def named_candidates(candidates: Any) -> dict[str, Any]:
    if not isinstance(candidates, Mapping):
        name = name_of(candidates, "candidate").lstrip("_")
        is_taken = re.fullmatch(OWN_SERIES, name)
        candidates = {f"my_{name}" if is_taken else name: candidates}
    if not candidates:
        raise Error("there are no candidates; write them as {'mine': my_kernel}")
    for name, candidate in candidates.items():
        if not (isinstance(name, str) and re.fullmatch(r"[^@:+/\x00-\x1f]{1,100}", name)):
            raise Error(f"{name!r} cannot name a series; use up to 100 characters, and none of @ : + /")
        if not (callable(candidate) or isinstance(candidate, str | os.PathLike)):
            raise Error(f"{name} is of type {type(candidate).__name__}; give a callable, or a port's path")
    return dict(candidates)


def listed(names: Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Trial:
    def __init__(self, reference: Any, candidates: Any, inputs: Any, name: str | None, device: Any) -> None:
        if not callable(reference):
            raise Error(f"the reference is of type {type(reference).__name__}; give a function or a module")
        self.name = name or name_of(reference, "reference").lstrip("_")
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", self.name, re.ASCII):
            raise Error(f"{self.name!r} cannot name a pattern; use letters, digits and _ . -")
        self.candidates = named_candidates(candidates)
        self.calls = calls_of(reference, inputs)
        self.device = device_of(self.calls, device)

    @staticmethod
    def narrowing(
        finite: bool | Collection[str], stress: bool, keep: Collection[str], tf32: bool
    ) -> Narrowing:
        return Narrowing(finite if isinstance(finite, bool) else listed(finite), stress, listed(keep), tf32)

    def service_options(self, options: Sequence[str], timed: bool) -> list[str]:
        words = [str(word) for word in listed(options)]
        flags = {word.partition("=")[0] for word in words}
        for flag, value in HOST_TIMER.items() if self.device == "host" else ():
            words += [] if flag in flags else [flag, value]
        quiet = [] if flags & {"-v", "--verbose"} else ["--quiet"]
        return ["--device", self.device, *quiet, *words, *([] if timed else ["--untimed"])]

    def write_candidates(self, points: list[Point], folder: Path) -> tuple[list[Json], list[str]]:
        """Gives the ports, and the names of those that carry tensors of their own."""
        ports, carriers = [], []
        for number, (name, candidate) in enumerate(self.candidates.items()):
            if callable(candidate):
                packed = Packed(name, candidate, points)
                carriers += [name] if packed.carried else []
                candidate = packed.write(folder / f"candidate_{number}.py")
            ports.append({"name": name, "file": os.path.abspath(candidate)})
        return ports, carriers

    def notes(
        self, judge: Service, points: list[Point], narrowing: Narrowing, carriers: list[str]
    ) -> list[str]:
        held = list(dict.fromkeys(name for point in points for name in point.held))
        notes = [f"These kept their values in every draw: {', '.join(held)}."] if held else []
        if carriers and any(point.parameters for point in points):
            notes.append(f"The weights were not redrawn, since {carriers[0]} carries tensors of its own.")
        if not narrowing.stress:
            notes.append("The edge draws were left out.")
        if judge.facts["is_host"]:
            notes.append("This ran on the CPU, and says nothing about speed on a GPU.")
        return notes

    def run(
        self,
        narrowing: Narrowing,
        seed: int | None,
        options: Sequence[str],
        beside: Sequence[str] | None,
        store: Json | None,
    ) -> Report:
        seed = secrets.randbits(32) if seed is None else seed
        if not (isinstance(seed, int) and 0 <= seed < 2**63):
            raise Error(f"the seed {seed!r} is no whole number from 0 to 2^63")
        with (
            service(self.service_options(options, timed=store is not None)) as judge,
            tempfile.TemporaryDirectory(prefix="isokern-") as scratch,
        ):
            try:
                points = trace_points(self.calls, set(judge.facts["operators"]))
                ports, carriers = self.write_candidates(points, Path(scratch))
                written = [
                    point.write(Path(scratch, str(number), self.name), judge, narrowing, bool(carriers))
                    for number, point in enumerate(points)
                ]
            except Failure as failure:
                raise Error(failure.reason) from failure.__cause__
            beside = (() if judge.facts["is_host"] else ON_A_GPU) if beside is None else beside
            question = {"points": written, "candidates": ports, "beside": listed(beside)}
            answer = judge.ask(question | {"ask": "try", "seed": seed, "run": store})
        notes = self.notes(judge, points, narrowing, carriers)
        if any(result["status"] in ("wrong", "imprecise") for result in answer["results"]):
            notes.append(f"seed={seed} repeats these draws.")
        return Report(answer, {point.name: point.pattern for point in points}, list(self.candidates), notes)
