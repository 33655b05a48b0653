"""The functions that users call. PyTorch is imported only when one of them needs it."""

import importlib.util
import json
import os
import re
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .installation import Error, command, environment
from .report import Report, with_numbers

if TYPE_CHECKING:
    from .trial import Trial

File = str | os.PathLike[str]
Function = Callable[..., Any]

OLDEST_TORCH = (2, 9)


def trial_class() -> "type[Trial]":
    if importlib.util.find_spec("torch") is None:
        raise Error("this needs PyTorch; install it with 'pip install torch'")
    import torch

    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < OLDEST_TORCH:
        oldest = ".".join(map(str, OLDEST_TORCH))
        raise Error(f"this needs PyTorch {oldest} or later, and {torch.__version__} is installed")
    from .trial import Trial

    return Trial


def compare(
    reference: Function,
    candidates: Mapping[str, Function | File] | Function | File,
    inputs: Any,
    *,
    beside: Sequence[str] | None = None,
    db: File = "isokern.db",
    run: str | None = None,
    name: str | None = None,
    finite: bool | Collection[str] = False,
    stress: bool = True,
    keep: Collection[str] = (),
    tf32: bool = False,
    device: str | None = None,
    seed: int | None = None,
    options: Sequence[str] = (),
) -> Report:
    """Gates each candidate against the reference in f64, times those that pass, and stores the results.

    Args:
        reference: A PyTorch function or module, which says what is computed.
        candidates: By name, callables that take the reference's arguments, or the paths of ports.
        inputs: A tuple of example arguments, or a list of such tuples: one for each point.
        beside: isokern's own series to time too. On a GPU, "compile" and "floor" by default.
        db: The store.
        run: The run that the results join. By default a new one, named from the time.
        name: Of the pattern. By default the reference's.
        finite: The inputs, or with True all, that never hold NaN or an infinity.
        stress: False leaves out the edge draws, so that inputs only ever resemble their examples.
        keep: The inputs that have their examples' values in every draw, such as a page table.
        tf32: Whether f32 matrix products may round their operands to TF32.
        device: "host", or the number of a GPU. By default where the examples lie.
        seed: Repeats the draws of an earlier call.
        options: Flags of `isokern sweep` for the timer and the compilers, such as ["--precision", "1%"].

    Raises:
        Error: If the reference cannot be traced, or an argument makes no sense.
    """
    trial = trial_class()(reference, candidates, inputs, name, device)
    return trial.run(
        trial.narrowing(finite, stress, keep, tf32),
        seed,
        options,
        beside=beside,
        store={"db": os.path.abspath(db), "name": run or "", "command": f"isokern.compare({trial.name})"},
    )


def assert_matches(
    candidate: Function | File,
    reference: Function,
    inputs: Any,
    *,
    finite: bool | Collection[str] = False,
    stress: bool = True,
    keep: Collection[str] = (),
    tf32: bool = False,
    device: str | None = None,
    seed: int | None = None,
    options: Sequence[str] = (),
) -> None:
    """Raises an AssertionError unless the gate calls the candidate `ok` at every point.

    It needs no tolerance, and times and stores nothing. The arguments are those of `compare`.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    trial = trial_class()(reference, candidate, inputs, None, device)
    report = trial.run(trial.narrowing(finite, stress, keep, tf32), seed, options, beside=(), store=None)
    if failures := [
        f"{one.port} is {one.status} at {one.point}: {one.reason}" for one in report if not one.ok
    ]:
        raise AssertionError("\n".join([*failures, *report.notes]))


def results(db: File = "isokern.db", run: str | None = None) -> list[dict[str, Any]]:
    """A run's results, or all runs', with the fields of `isokern export`. pandas.DataFrame takes them."""
    arguments = ["export", f"--db={os.fspath(db)}", "--format=json", *(["--", run] if run else [])]
    done = subprocess.run([command(), *arguments], env=environment(), capture_output=True, check=False)
    if done.returncode != 0:
        raise Error(done.stderr.decode(errors="replace").strip().removeprefix("error: "))
    return [with_numbers(record) for record in json.loads(done.stdout)["results"]]
