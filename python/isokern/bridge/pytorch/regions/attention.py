"""Keeps attention one call, as it is on a GPU. Off a GPU, PyTorch would spell out a huge softmax in f32."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor

NAME = "scaled_dot_product_attention"


@torch.library.custom_op(f"isokern::{NAME}", mutates_args=())  # type: ignore[untyped-decorator]
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None,
    dropout_p: float,
    is_causal: bool,
    *,
    scale: float | None,
    enable_gqa: bool,
) -> Tensor:
    raise NotImplementedError("it is only ever traced")


@torch.library.custom_op(f"isokern::{NAME}_gradients", mutates_args=())  # type: ignore[untyped-decorator]
def gradients(grad_out: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor) -> list[Tensor]:
    raise NotImplementedError("it is only ever traced")


def result_like(query: Tensor, key: Tensor, value: Tensor, *rest: object, **named: object) -> Tensor:
    """It has the query's layout, as in a reference."""
    batch = torch.broadcast_shapes(query.shape[:-3], key.shape[:-3])
    shape = (*batch, *query.shape[-3:-1], value.size(-1))
    return torch.empty_like(query) if shape == query.shape else query.new_empty(shape)


def call(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    return attention(query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)


attention.register_fake(result_like)
gradients.register_fake(lambda grad_out, *saved: [torch.empty_like(tensor) for tensor in saved[:3]])
attention.register_autograd(
    lambda context, grad_out: (*gradients(grad_out, *context.saved_tensors), None, None, None),
    setup_context=lambda ctx, inputs, keyword_only_inputs, output: ctx.save_for_backward(*inputs[:3], output),
)


@contextlib.contextmanager
def keeping_attention_whole() -> Iterator[None]:
    """In the dispatcher, so that it holds however the call is spelled, and inside PyTorch's own layers."""
    with torch.library._scoped_library("aten", "IMPL") as library:
        for key in ("AutogradCPU", "AutogradCUDA", "AutogradMeta"):
            library.impl(NAME, call, key)
        yield
