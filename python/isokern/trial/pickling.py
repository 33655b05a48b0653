"""Copies a callable as it is in this interpreter, whatever has become of its files since.

The user's own functions and classes go by value, and what is installed goes by name.
"""

import contextlib
import io
import marshal
import sys
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import torch

from ..bridge.pytorch.imports import is_extension, is_own
from . import reducers

WITHOUT_REFERENCES = 2  # The last version of marshal's format that gives the same bytes for the same code.


class Dumped(NamedTuple):
    data: bytes
    files: list[str]  # that its code comes from


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Of a module of the user's it takes only the `wanted` names, since the rest may be anything."""

    def __init__(self, wanted: set[str], stand_in: Callable[[torch.Tensor], object]) -> None:
        self.output = io.BytesIO()
        super().__init__(self.output)
        self.wanted, self.stand_in = wanted, stand_in
        self.mentioned: set[str] = set()
        self.files: dict[str, None] = {}

    def persistent_id(self, value: object) -> object:
        return self.stand_in(value) if isinstance(value, torch.Tensor) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.mentioned.update(names_in(value))
            self.files[value.co_filename] = None
            # cloudpickle would drop its file's name, by which errors are placed and kernels find their text.
            return marshal.loads, (marshal.dumps(value, WITHOUT_REFERENCES),)
        if isinstance(value, ModuleType) and is_own(value) and not is_extension(value):
            names = sorted(vars(value).keys() & {*self.wanted, "__file__"})
            return new_module, (value.__name__,), {name: vars(value)[name] for name in names}
        self.mentioned.update(reducers.names_in_operator(value))
        return reducers.reduce(value) or super().reducer_override(value)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
        elif isinstance(constant, str):
            yield constant


def new_module(name: str) -> ModuleType:
    return ModuleType(name)


@contextlib.contextmanager
def own_modules_by_value() -> Iterator[None]:
    listed = cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            if is_own(module) and module.__name__ == name and name not in listed and not is_extension(module):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def dump(value: Any, stand_in: Callable[[torch.Tensor], object]) -> Dumped:
    """Again and again, until the code that is taken mentions no new name."""
    wanted: set[str] = set()
    with own_modules_by_value():
        while True:
            pickler = Pickler(wanted, stand_in)
            pickler.dump(reducers.WithOperators(value, wanted))
            if pickler.mentioned <= wanted:
                return Dumped(pickler.output.getvalue(), list(pickler.files))
            wanted |= pickler.mentioned
