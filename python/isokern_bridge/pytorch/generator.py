"""Turns the lines of a reference into a Python function over PyTorch's tensors.

The lines are nearly Python already. What differs is that a called name is always an operator and any other a
variable, so the two get different prefixes: `add = add(a, b)` becomes `v_add = op_add(v_a, v_b)`.
"""

import ast
import keyword
import math
import re
from collections.abc import Callable
from typing import Any

import torch

from ..failures import Failure, lines_in, summary
from ..values import Json, decode_all
from .operators import FACTORIES, NUMBER_FUNCTIONS, TENSOR_OPERATORS
from .operators.operands import is_tensor
from .tensors import TORCH_DTYPES

FILE = "<reference>"
FIRST_LINE = 3  # after the signature and the known names
PREDEFINED = {"inf": math.inf, "nan": math.nan, "pi": math.pi, **TORCH_DTYPES}
ONLY_PYTHONS_KEYWORDS = set(keyword.kwlist) - {"and", "or", "not", "if", "else", "None", "True", "False"}


def identifier(name: str) -> str:
    """A reference may call a tensor `in` or `lambda`."""
    return f"{name}__" if name in ONLY_PYTHONS_KEYWORDS else name


class Translator(ast.NodeTransformer):
    def __init__(self) -> None:
        self.variables: set[str] = set()
        self.operators: set[str] = set()

    def translate(self, line: str) -> str:
        line = re.sub(r"""'[^']*'|"[^"]*"|\w+""", lambda word: identifier(word[0]), line)
        return ast.unparse(self.visit(ast.parse(line)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self.variables.add(node.id)
        return ast.Name(f"v_{node.id}", node.ctx)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        is_dtype = isinstance(node.value, str) and node.value in TORCH_DTYPES
        return ast.parse(f"dtypes[{node.value!r}]", mode="eval").body if is_dtype else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        self.operators.add(name)
        arguments = [self.visit(argument) for argument in node.args]
        return ast.Call(ast.Name(f"op_{name}"), arguments, [self.visit(named) for named in node.keywords])

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return (
            ast.Call(ast.Name("divide"), [node.left, node.right], [])
            if isinstance(node.op, ast.Div)
            else node
        )


def divide(left: Any, right: Any) -> Any:
    """For `number / tensor`, Python's operator would take a reciprocal and then multiply, in two kernels."""
    return torch.div(left, right) if is_tensor(right) else left / right


def has_tensor(value: Any) -> bool:
    return any([has_tensor(item) for item in value]) if isinstance(value, list) else is_tensor(value)


def operator_named(name: str, device: torch.device) -> Callable[..., Any]:
    factory, on_numbers, on_tensors = (
        FACTORIES.get(name),
        NUMBER_FUNCTIONS.get(name),
        TENSOR_OPERATORS.get(name),
    )
    if factory:
        return lambda *args, **kwargs: factory(device, *args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        if not has_tensor([*args, *kwargs.values()]):
            if on_numbers:
                return on_numbers(*args, **kwargs)
            args = (torch.full([], args[0], device=device), *args[1:])
        if on_tensors is None:
            raise NotImplementedError(f"PyTorch has no operator {name}")
        result = on_tensors(*args, **kwargs)
        return list(result) if isinstance(result, tuple) else result

    return call


def generate(contestant: Json, device: torch.device) -> Callable[..., list[torch.Tensor]]:
    """A function of the inputs, in their order, that gives the outputs named in "returned"."""
    translator = Translator()
    body = [translator.translate(line) for line in contestant["reference"]]
    returned = [translator.translate(name) for name in contestant["returned"]]
    inputs = [identifier(view["name"]) for view in contestant["inputs"]]
    for name in translator.operators.difference(FACTORIES, NUMBER_FUNCTIONS, TENSOR_OPERATORS):
        raise Failure("unsupported", f"PyTorch has no operator {name}")

    values = decode_all(contestant["values"], TORCH_DTYPES.__getitem__)
    known = PREDEFINED | {identifier(name): value for name, value in values.items()}
    used = sorted(translator.variables.intersection(known).difference(inputs))
    lines = [
        f"def reference({', '.join(f'v_{name}' for name in inputs)}):",
        "; ".join(f"v_{name} = known[{name!r}]" for name in used),
        *body,
        f"return [{', '.join(returned)}]",
    ]
    scope: Json = {"known": known, "dtypes": TORCH_DTYPES, "divide": divide}
    scope |= {f"op_{name}": operator_named(name, device) for name in translator.operators}
    exec(compile("\n    ".join(lines), FILE, "exec"), scope)
    function: Callable[..., list[torch.Tensor]] = scope["reference"]
    return function


def explain(error: BaseException, contestant: Json) -> str:
    lines = [contestant["reference"][line - FIRST_LINE] for line in lines_in(error, FILE)]
    return f"{contestant['file']}: " + "".join(f"in '{line}': " for line in lines[-1:]) + summary(error)
