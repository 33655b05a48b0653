"""The operators that move elements and compute nothing: views, and copies."""

import torch

from .operands import Table, ints, is_tensor

aten = torch.ops.aten

VIEWS: Table = {
    "alias": lambda self: aten.alias(self),
    "detach": lambda self: self.detach(),
    "view": lambda self, size: self.view(size if isinstance(size, torch.dtype) else ints(size)),
    "_unsafe_view": lambda self, size: self.view(ints(size)),
    "reshape": lambda self, shape: self.reshape(ints(shape)),
    "flatten": lambda self, start_dim=0, end_dim=-1: self.flatten(start_dim, end_dim),
    "permute": lambda self, dims: self.permute(ints(dims)),
    "transpose": lambda self, dim0, dim1: self.transpose(dim0, dim1),
    "t": lambda self: self.t(),
    "expand": lambda self, size: self.expand(ints(size)),
    "broadcast_in_dim": lambda self, shape, broadcast_dimensions: torch.ops.prims.broadcast_in_dim(
        self, ints(shape), ints(broadcast_dimensions)
    ),
    "unsqueeze": lambda self, dim: self.unsqueeze(dim),
    "squeeze": lambda self, dim=None: self.squeeze() if dim is None else self.squeeze(dim),
    "slice": lambda self, dim=0, start=None, end=None, step=1: aten.slice(self, dim, start, end, step),
    "select": lambda self, dim, index: self.select(dim, index),
    "narrow": lambda self, dim, start, length: self.narrow(dim, start, length),
    "split": lambda self, split_size, dim=0: self.split(split_size, dim),
    "split_with_sizes": lambda self, split_sizes, dim=0: self.split(split_sizes, dim),
    "chunk": lambda self, chunks, dim=0: self.chunk(chunks, dim),
    "unbind": lambda self, dim=0: self.unbind(dim),
    "as_strided": lambda self, size, stride, storage_offset=None: self.as_strided(
        ints(size), ints(stride), storage_offset
    ),
    "getitem": lambda self, items: self[tuple(items)],
}

COPIES: Table = {
    "contiguous": lambda self: self.contiguous(),
    "clone": lambda self, memory_format=None: self.clone(
        memory_format=getattr(torch, memory_format or "preserve_format")
    ),
    "as_complex64": lambda self: torch.view_as_real(self.to(torch.complex64)),
    "copy": lambda self, src: (
        torch.empty_like(self).copy_(src) if is_tensor(src) else torch.full_like(self, src)
    ),
    "copy_": lambda self, src: self.copy_(src) if is_tensor(src) else self.fill_(src),
    "cat": lambda tensors, dim=0: torch.cat(tensors, dim),
    "stack": lambda tensors, dim=0: torch.stack(tensors, dim),
    "constant_pad_nd": lambda self, pad, value=0: torch.constant_pad_nd(self, pad, value),
    "flip": lambda self, dims: self.flip(ints(dims)),
    "repeat": lambda self, repeats: self.repeat(ints(repeats)),
    "slice_scatter": lambda self, src, dim=0, start=None, end=None, step=1: torch.slice_scatter(
        self, src, dim, start, end, step
    ),
    "select_scatter": lambda self, src, dim, index: torch.select_scatter(self, src, dim, index),
    "as_strided_scatter": lambda self, src, size, stride, storage_offset=None: torch.as_strided_scatter(
        self, src, ints(size), ints(stride), storage_offset
    ),
    "tril": lambda self, diagonal=0: self.tril(diagonal),
    "triu": lambda self, diagonal=0: self.triu(diagonal),
}
