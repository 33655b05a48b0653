# The statistics that SyncBatchNorm starts from.
#@ compiler(torch)
import torch


def run(x):
    return torch.batch_norm_stats(x, 1e-5)
