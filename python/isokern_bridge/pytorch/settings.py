"""PyTorch's global settings. A port may change them, and must not change them for its rivals."""

import contextlib
from collections.abc import Iterator

import torch
import torch._dynamo.config
import torch._inductor.config

CONFIGS = (torch._dynamo.config, torch._inductor.config)


def set_defaults(tf32: bool) -> None:
    matmul = torch.backends.cuda.matmul
    matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32
    # cuBLAS would now and then add a product's partial sums in 16 bits, which the gate refuses.
    matmul.allow_bf16_reduced_precision_reduction = matmul.allow_fp16_reduced_precision_reduction = False
    matmul.allow_fp16_accumulation = torch.backends.cudnn.benchmark = False
    torch.set_default_dtype(torch.float32)
    torch.set_default_device(None)
    torch.use_deterministic_algorithms(False)


@contextlib.contextmanager
def default_settings(tf32: bool) -> Iterator[None]:
    set_defaults(tf32)
    before = [config.get_config_copy() for config in CONFIGS]
    try:
        with torch.no_grad():
            yield
    finally:
        for config, values in zip(CONFIGS, before, strict=True):
            for name, value in config.get_config_copy().items():
                if value != values[name]:
                    setattr(config, name, values[name])
