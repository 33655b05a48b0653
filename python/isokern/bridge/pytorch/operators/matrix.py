import torch

from .operands import Table


def tridiagonal_solve(
    lower: torch.Tensor, diagonal: torch.Tensor, upper: torch.Tensor, rhs: torch.Tensor
) -> torch.Tensor:
    """PyTorch has no solver for a batch of these, and a loop over the unknowns would be a launch for each.
    Parallel cyclic reduction takes a few whole-tensor steps for each doubling of their number."""
    wide = torch.promote_types(rhs.dtype, torch.float32)
    a, b, c, d = (band.to(wide) for band in torch.broadcast_tensors(lower, diagonal, upper, rhs))

    def shifted(band: torch.Tensor, by: int, outside: float = 0) -> torch.Tensor:
        return torch.nn.functional.pad(band, [by, -by], value=outside)

    a, c = shifted(shifted(a, -1), 1), shifted(shifted(c, 1), -1)
    for level in range((d.size(-1) - 1).bit_length()):
        reach = 1 << level
        above, below = -a / shifted(b, reach, 1), -c / shifted(b, -reach, 1)
        b = b + above * shifted(c, reach) + below * shifted(a, -reach)
        d = d + above * shifted(d, reach) + below * shifted(d, -reach)
        a, c = above * shifted(a, reach), below * shifted(c, -reach)
    return (d / b).to(rhs.dtype).contiguous()


def attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )


def attention_backward(
    grad_out: torch.Tensor,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    out: torch.Tensor,
    logsumexp: torch.Tensor,
    is_causal: bool = False,
    scale: float | None = None,
) -> tuple[torch.Tensor, ...]:
    """What autograd calls after flash attention."""
    tensors = grad_out, query, key, value, out, logsumexp
    if query.is_cuda:
        dropout_state = query.new_empty(2, dtype=torch.uint64), query.new_empty((), dtype=torch.uint64)
        gradients = torch.ops.aten._scaled_dot_product_flash_attention_backward(
            *tensors, None, None, query.size(2), key.size(2), 0.0, is_causal, *dropout_state, scale=scale
        )
    else:
        gradients = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward(
            *tensors, 0.0, is_causal, scale=scale
        )
    # On a CPU they come with the tokens before the heads.
    return tuple(
        gradient if gradient.stride() == like.stride() else torch.empty_like(like).copy_(gradient)
        for gradient, like in zip(gradients, (query, key, value), strict=True)
    )


def scaled_product(
    self: torch.Tensor,
    mat2: torch.Tensor,
    scale_a: torch.Tensor,
    scale_b: torch.Tensor,
    bias: torch.Tensor | None = None,
    scale_result: None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> torch.Tensor:
    return torch._scaled_mm(self, mat2, scale_a, scale_b, bias, scale_result, out_dtype, use_fast_accum)


MATRIX: Table = {
    "scaled_dot_product_attention": attention,
    "scaled_dot_product_attention_backward": attention_backward,
    "_scaled_mm": scaled_product,
    "_grouped_mm": lambda self, mat2, offs: torch._grouped_mm(self, mat2, offs),
    "tridiagonal_solve": tridiagonal_solve,
    "cdist": lambda x1, x2, p=2: torch.cdist(x1, x2, p),
    "matmul": lambda self, other: torch.matmul(self, other),
    "mm": lambda self, mat2: torch.mm(self, mat2),
    "bmm": lambda self, mat2: torch.bmm(self, mat2),
    "mv": lambda self, vec: torch.mv(self, vec),
    "dot": lambda self, tensor: torch.dot(self, tensor),
    "outer": lambda self, vec2: torch.outer(self, vec2),
    "linear": lambda input, weight, bias=None: torch.nn.functional.linear(input, weight, bias),
    "addmm": lambda self, mat1, mat2, beta=1, alpha=1: torch.addmm(self, mat1, mat2, beta=beta, alpha=alpha),
    "baddbmm": lambda self, batch1, batch2, beta=1, alpha=1: torch.baddbmm(
        self, batch1, batch2, beta=beta, alpha=alpha
    ),
}
