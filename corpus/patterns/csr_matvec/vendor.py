# cuSPARSE's product, on a sparse tensor that borrows the inputs.
#@ compiler(torch)
# It refuses more entries than the matrix has places, which repeated columns can make.
#@ require(E <= R * C)
import torch


def run(offsets, columns, values, x):
    size = (len(offsets) - 1, len(x))
    return torch.sparse_csr_tensor(offsets, columns, values, size, check_invariants=False) @ x
