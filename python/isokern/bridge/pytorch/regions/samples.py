"""The values of a model's inputs and weights, as fills. Tensors that are never allocated have values too."""

from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor, unset_fake_temporarily
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

SIZE = 1 << 16
# The fourth moment over the squared variance is 1.8 for uniform values, and 3 for normal ones.
FLATTEST_BELL = 2.4
# The position of each factory's argument that gives the shape.
FACTORIES = {"rand": 0, "randn": 0, "ones": 0, "zeros": 0, "full": 0, "randint": -1}


def has_values(tensor: torch.Tensor) -> bool:
    return not isinstance(tensor, FakeTensor) and not tensor.is_meta


def place_of(tensor: torch.Tensor) -> StorageWeakRef:
    return StorageWeakRef(tensor.untyped_storage())


def spread_sample(tensor: torch.Tensor) -> torch.Tensor:
    """With a generator of its own, which leaves the user's random numbers as they were."""
    plain = tensor.detach()
    flat = (plain.view(torch.uint8) if plain.dtype == torch.float4_e2m1fn_x2 else plain).flatten()
    places = torch.randint(len(flat), (SIZE,), generator=torch.Generator("cpu").manual_seed(0), device="cpu")
    return flat[places.to(flat.device)].cpu()


class Samples(TorchDispatchMode):  # type: ignore[misc]
    """Once entered, it repeats on a sample each step that makes or changes a tensor without values."""

    def __init__(self) -> None:
        super().__init__()
        self.samples: dict[StorageWeakRef, torch.Tensor | None] = {}

    def of(self, tensor: torch.Tensor) -> torch.Tensor | None:
        if tensor.numel() == 0:
            return None
        return spread_sample(tensor) if has_values(tensor) else self.samples.get(place_of(tensor))

    def __torch_dispatch__(self, step: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = step(*args, **(kwargs or {}))
        is_new = not step.is_view or step.overloadpacket.__name__ == "lift_fresh"
        if isinstance(result, torch.Tensor) and not has_values(result) and is_new:
            with unset_fake_temporarily(), torch.device("cpu"):
                self.samples[place_of(result)] = self.repeat(step, list(args), kwargs or {}, result.dtype)
        return result

    def repeat(
        self, step: Any, args: list[Any], kwargs: dict[str, Any], dtype: torch.dtype
    ) -> torch.Tensor | None:
        name = step.overloadpacket.__name__
        kwargs = kwargs | {"device": "cpu"} if "device" in kwargs else kwargs
        if name in FACTORIES:
            args[FACTORIES[name]] = [SIZE]
            return step(*args, **kwargs)
        if name in ("uniform_", "normal_", "fill_", "zero_"):
            args[0] = torch.empty(SIZE, dtype=dtype)
        elif name not in ("_to_copy", "clone", "lift_fresh") and torch.Tag.pointwise not in step.tags:
            return None
        given = pytree.tree_map_only(torch.Tensor, self.of, args)
        unknown = any(new is None and old is not None for new, old in zip(given, args, strict=True))
        return None if unknown else step(*given, **kwargs)


def rounded(number: float, size: float) -> float:
    """To about two digits of `size`, so that a sample's chance does not show."""
    return round(number, 1 - int(f"{size:e}".partition("e")[2])) + 0.0


def structure_of(tensor: torch.Tensor) -> list[Any] | None:
    """The generator of a vector that is a permutation, or the offsets of rows. A kernel relies on those."""
    is_index = tensor.dtype in (torch.int32, torch.int64)
    if not (is_index and has_values(tensor) and tensor.dim() == 1 and len(tensor) > 2):
        return None
    if torch.equal(tensor.sort().values, torch.arange(len(tensor), dtype=tensor.dtype, device=tensor.device)):
        return ["perm"]
    is_offsets = tensor[0] == 0 and tensor[-1] > 0 and (tensor[1:] >= tensor[:-1]).all()
    return ["offsets", int(tensor[-1])] if is_offsets else None


def generator_of(sample: torch.Tensor | None) -> list[Any] | None:
    """As shapes.json has it. Nothing leaves the choice to the converter."""
    if sample is None or sample.dtype == torch.bool:
        return None
    if not sample.is_floating_point():
        low, high = int(sample.min()), int(sample.max())
        return ["index", low, high + 1] if high > low else None
    values = sample.double()[sample.double().isfinite()]
    if len(values) == 0:
        return None
    low_end, high_end, mean = float(values.min()), float(values.max()), float(values.mean())
    if low_end == high_end:
        # With a scale of ones or a shift of zeros, a port that left them out would pass.
        reach = abs(mean) / 2 or 0.5
        return ["uniform", rounded(mean - reach, reach), rounded(mean + reach, reach)]
    deviation = float(values.std())
    if low_end >= 0 or float((((values - mean) / deviation) ** 4).mean()) < FLATTEST_BELL:
        width = high_end - low_end
        return ["uniform", rounded(low_end, width), rounded(high_end, width)]
    return ["normal", rounded(mean, deviation * 3), rounded(deviation, deviation * 3)]
