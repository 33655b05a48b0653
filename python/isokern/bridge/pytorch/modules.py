"""A port that is a module, as KernelBench's solutions are: a class ModelNew."""

import ast
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ..failures import Failure
from ..values import Json

KEPT = "_region"  # The folder in which a pattern keeps what it was made of.
CALL_FILE = "call.json"
WHOLE_POINT = "given"

Tensors = dict[str, torch.Tensor]


def weights_of(model: Any) -> Tensors:
    """Parameters, buffers, and tensors that are plain attributes."""
    if not isinstance(model, torch.nn.Module):
        return {}
    plain = {
        f"{prefix}.{name}".lstrip("."): value
        for prefix, module in model.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, torch.Tensor)
    }
    return dict(model.named_parameters()) | dict(model.named_buffers()) | plain


def matched_weights(own: Tensors, given: Tensors, file: str) -> Tensors:
    """By name, and the rest in order among those of one shape, as KernelBench's seed would pair them."""
    matched = {key: given[key] for key in own if key in given and own[key].shape == given[key].shape}
    for key, tensor in given.items():
        if key in matched:
            continue
        free = (other for other in own if other not in matched and own[other].shape == tensor.shape)
        if other := next(free, None):
            matched[other] = tensor
        elif tensor.is_floating_point():
            raise Failure(
                "wrong", f"{file}: ModelNew has no weight of shape {list(tensor.shape)} to stand for {key}"
            )
    return matched


def literal(text: str, file: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError) as error:
        raise Failure(
            "unsupported", f"{file}: ModelNew cannot be given {text}; write a function run()"
        ) from error


def module_function(module_class: Any, series: Json, device: torch.device) -> Callable[..., Any]:
    """A function of the pattern's inputs, by name."""
    file, kept = series["file"], Path(series["pattern_file"]).parent / KEPT / CALL_FILE
    call: Json = json.loads(kept.read_bytes()) if kept.exists() else {"init": "None"}
    init = literal(call["init"], file)
    if init is None:
        raise Failure(
            "unsupported",
            f"{file}: ModelNew is a port only of a pattern that was made of a KernelBench problem",
        )
    if series["point"] != WHOLE_POINT:
        raise Failure("unsupported", "ModelNew is built for the sizes of its problem")
    with device:
        module = module_class(*init)
    own = weights_of(module.to(device))

    def run(**inputs: torch.Tensor) -> Any:
        weights = matched_weights(own, {key: inputs[name] for key, name in call["weights"].items()}, file)
        arguments = (
            inputs[one["input"]] if "input" in one else literal(one["value"], file)
            for one in call["arguments"]
        )
        with torch.no_grad():
            return torch.func.functional_call(module, weights, tuple(arguments))

    return run
