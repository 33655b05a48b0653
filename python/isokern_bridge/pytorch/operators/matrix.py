import torch

from .operands import Table

MATRIX: Table = {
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
