"""Gluon is Triton with explicit layouts, so it is compiled by Triton's steps."""

from typing import Any

from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

from . import triton_compiler
from .arguments import Buffer
from .values import Json


def descriptor(tensor: Any, buffer: Buffer) -> Any:
    """With the widest swizzle that the box allows. The kernel finds it in the descriptor's `layout`."""
    layout = gl.NVMMASharedLayout.get_default_for(buffer.box, tensor.dtype)
    return TensorDescriptor(tensor, buffer.shape, buffer.strides, buffer.box, layout)


GLUON = triton_compiler.Dialect("@gluon.jit", GluonASTSource, descriptor)


def compile_kernel(question: Json) -> Json:
    return triton_compiler.compile_kernel(question, GLUON)
