# Unlike bincount, histc is told the range, and need not look for it. It counts in its input's dtype.
#@ compiler(torch)
#@ constants(BINS)
import torch


def run(x, BINS):
    return torch.histc(x if x.dtype == torch.int64 else x.int(), BINS, 0, BINS).long()
