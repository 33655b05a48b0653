# The statistics that SyncBatchNorm starts from, of a channels-last view.
#@ compiler(torch)
import torch


def run(x):
    return torch.batch_norm_stats(x.movedim(3, 1), 1e-5)
