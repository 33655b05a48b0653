"""Matches a plan's launch to a Python kernel. All the Python languages share these rules."""

import ast
import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .failures import Failure
from .values import DTYPES, Json, decode

# Launchers specialise on an address's alignment. Ours is known before there is any address.
BUFFER_ALIGNMENT = 256
HOPPER = 90


@dataclass
class Buffer:
    """Stands in for a tensor while a launcher works out its hints."""

    dtype: str
    shape: list[int]
    strides: list[int]
    offset: int
    box: list[int] | None = None  # Of a tensor map.

    def address(self) -> int:
        return BUFFER_ALIGNMENT + self.offset * DTYPES[self.dtype].size

    def extent(self) -> int:
        """In elements, from the start of its storage to the end of its last."""
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return self.offset + last + 1 if all(self.shape) else self.offset


@dataclass
class Scalar:
    dtype: str
    value: int | float


def argument_of(given: Json) -> Buffer | Scalar:
    return Scalar(given["dtype"], decode(given["value"], str)) if "value" in given else Buffer(**given)


@dataclass
class Kernel:
    """A kernel's Python function, and the names of those parameters that are compile-time constants."""

    function: Callable[..., Any]
    constant_names: Collection[str]

    def refuse(self, message: str, status: str = "compile_error") -> Failure:
        code = self.function.__code__
        return Failure(status, f"{code.co_filename}:{code.co_firstlineno}: {message}")

    def constants(self, given: Json, dtype_named: Callable[[str], Any]) -> Json:
        """A plan's constants serve all its kernels, so each takes only those that it names."""
        parameters = inspect.signature(self.function).parameters
        values = {}
        for name in self.constant_names:
            values[name] = decode(given[name], dtype_named) if name in given else parameters[name].default
            if values[name] is inspect.Parameter.empty:
                raise self.refuse(
                    f"{self.function.__name__} needs the constant {name}; add constants({name})"
                )
        return values

    def arguments(self, given: list[Json]) -> dict[str, Buffer | Scalar]:
        """By name, in the plan's order."""
        names = [
            name for name in inspect.signature(self.function).parameters if name not in self.constant_names
        ]
        if len(given) != len(names):
            count = f"{len(given)} argument" + ("" if len(given) == 1 else "s")
            takes = f"{self.function.__name__} takes {len(names)} ({', '.join(names)})"
            raise self.refuse(f"launch gives {count}, but {takes}")
        return dict(zip(names, map(argument_of, given), strict=True))


def find_kernel(module: ModuleType, name: str, kind: type, decorator: str) -> Any:
    found = vars(module).get(name)
    if isinstance(found, kind):
        return found
    if found is not None:
        advice = "the plan's tune() and constants() do the work of any other decorator"
        raise Failure(
            "compile_error", f"{module.__file__}: {name} needs {decorator}, and only that; {advice}"
        )
    others = [other for other, value in vars(module).items() if isinstance(value, kind)]
    known = f"; there is {', '.join(others)}" if others else ""
    raise Failure("compile_error", f"{module.__file__}: there is no kernel '{name}'{known}")


def arch_number(arch: str) -> int:
    return int(re.sub(r"\D", "", arch))


def with_features(arch: str) -> str:
    """Such as sm_90a, which a launcher on that GPU would compile for."""
    return f"sm_{arch_number(arch)}" + "a" * (arch_number(arch) >= HOPPER)


def compiler_options(question: Json, known: Collection[str]) -> Json:
    """The launch's options, then the command line's, which are written NAME=VALUE."""
    options = dict(question["options"])
    for option in question["extra_options"]:
        name, _, text = option.lstrip("-").partition("=")
        try:
            options[name] = ast.literal_eval(text or "True")
        except (ValueError, SyntaxError):
            options[name] = text
    for name in options.keys() - known:
        message = f"{question['compiler']} has no option '{name}'; it has {', '.join(sorted(known))}"
        raise Failure("compile_error", f"{question['file']}: {message}")
    return options
