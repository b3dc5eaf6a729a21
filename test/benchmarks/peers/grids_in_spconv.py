"""spconv, which has only the forward pass on a CPU."""

import spconv.pytorch as spconv
import torch


def make_forms(problem):
    if problem.work not in ("new", "cached"):
        return {}
    channels = problem.values.shape[1]
    layer = spconv.SubMConv3d(channels, channels, 3, bias=False, indice_key="pairs").eval()
    layer.weight.data = torch.tensor(problem.weight).permute(4, 0, 1, 2, 3).contiguous()
    values, cells = torch.tensor(problem.values), torch.tensor(problem.cells)

    @torch.no_grad()
    def convolve(known=None):
        return layer(spconv.SparseConvTensor(values, cells, problem.extents, 1, indice_dict=known))

    pairs = convolve().indice_dict if problem.work == "cached" else None
    return {"layer": lambda: [convolve(pairs).features]}
