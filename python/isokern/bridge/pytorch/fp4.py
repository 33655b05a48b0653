"""f4e2m1, which PyTorch has only as pairs that it can move. A generated function holds its values in bf16."""

import torch

CARRIER = torch.bfloat16
PAIRS = torch.float4_e2m1fn_x2


def paired_dimension(shape: list[int], strides: list[int]) -> int:
    return max(
        d for d, (size, stride) in enumerate(zip(shape, strides, strict=True)) if stride == 1 and size != 1
    )


def rounded(x: torch.Tensor) -> torch.Tensor:
    """To the nearest of 0, 0.5, 1, 1.5, 2, 3, 4 and 6, or the even one of two."""
    x = x.float().clamp(-6, 6)
    step = torch.where(x.abs() < 2, 0.5, torch.where(x.abs() < 4, 1.0, 2.0))
    return (torch.round(x / step) * step).to(CARRIER)


def unpacked(pairs: torch.Tensor, dim: int = -1) -> torch.Tensor:
    both = pairs.view(torch.uint8).movedim(dim, -1)
    codes = torch.stack([both & 15, both >> 4], -1).flatten(-2)
    level = (codes & 7).float()
    size = torch.where(level < 4, level / 2, torch.where(level < 7, level - 2, 6.0))
    return torch.where(codes < 8, size, -size).to(CARRIER).movedim(-1, dim)


def packed(values: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """As bytes."""
    values = values.movedim(dim, -1).contiguous()
    size = values.abs()
    level = torch.where(size < 2, size * 2, (size + 2).clamp(max=7))
    codes = level.to(torch.uint8) + 8 * torch.signbit(values).to(torch.uint8)
    return (codes[..., ::2] | codes[..., 1::2] << 4).movedim(-1, dim)
