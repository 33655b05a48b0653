# PyTorch's grouped products, with the steps around them fused by torch.compile.
#@ compiler(torch)
import torch


@torch.compile(fullgraph=True, dynamic=False)
def layer(x, experts, weights, w_gate_up, w_down):
    chosen, order = experts.flatten().sort()
    numbers = torch.arange(len(w_down), dtype=chosen.dtype, device=x.device)
    ends = torch.searchsorted(chosen, numbers, right=True, out_int32=True)
    gate, up = torch._grouped_mm(x[order // experts.size(1)], w_gate_up.mT, ends).chunk(2, -1)
    results = torch._grouped_mm(torch.nn.functional.silu(gate) * up, w_down.mT, ends)
    places = order.scatter(0, order, torch.arange(len(order), device=x.device))
    return (results[places.view_as(experts)] * weights[..., None]).sum(1).to(x.dtype)


def run(x, experts, weights, w_gate_up, w_down):
    return layer(x, experts, weights, w_gate_up, w_down)
