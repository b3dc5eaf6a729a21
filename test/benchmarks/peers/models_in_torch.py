"""A training step of PyTorch Geometric's models, under any back end."""

import torch
import torch._dynamo
from models import HEADS, HIDDEN, RATE

# PyTorch Geometric 2.8 scripts two classes on import, which newer PyTorch cannot.
vars(torch.jit).setdefault("script", lambda unchanged: unchanged)
import torch_geometric.nn  # noqa: E402


def make_forms(problem, backend=None):
    x, edges, labels = map(torch.from_numpy, (problem.features, problem.edges, problem.labels))
    torch.manual_seed(0)
    options = {"heads": HEADS} if problem.model == "GAT" else {}
    model = getattr(torch_geometric.nn, problem.model)(
        x.shape[1], HIDDEN, 3, int(labels.max()) + 1, **options
    )
    optimizer = torch.optim.Adam(model.parameters(), RATE)
    run = torch.compile(model, backend=backend) if backend else model

    def call():
        optimizer.zero_grad()
        (loss := torch.nn.functional.cross_entropy(run(x, edges), labels)).backward()
        optimizer.step()
        return [loss.detach()]

    return {"step": call}
