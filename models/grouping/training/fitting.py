"""What the small networks' training shares."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from inkbus.models.arrays import Floats
from inkbus.models.progress import Progress
from inkbus.models.training.muon import Muon


class Standardised(nn.Linear):
    """A first layer, which scales its inputs like `examples` to a mean of 0 and a deviation of 1."""

    def __init__(self, examples: Tensor, outputs: int) -> None:
        super().__init__(examples.shape[1], outputs)
        self.mean, self.deviation = examples.float().mean(0), examples.float().std(0) + 1e-3

    def folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight / self.deviation
        return weight, self.bias - weight @ self.mean

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, *self.folded())


def fit(
    network: nn.Module, loss_at: Callable[[int], Tensor], steps: int, task: str, progress: Progress
) -> None:
    matrices = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) > 8]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers = (Muon(matrices, 0.02), 0.02), (torch.optim.AdamW(others, fused=True), 0.005)
    for step in range(steps):
        torch.autograd.backward(loss_at(step))
        for optimiser, rate in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1 - step / steps)
            optimiser.step()
            optimiser.zero_grad()
        progress(task, step + 1, steps)


def weights_of(network: nn.Module) -> dict[str, Floats]:
    """The layers, as `weights.linear` takes them."""
    weights = {}
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            weight, bias = layer.folded() if isinstance(layer, Standardised) else (layer.weight, layer.bias)
            weights[f"{name}.weight"] = np.ascontiguousarray(weight.detach().numpy().T)
            if bias is not None:
                weights[f"{name}.bias"] = bias.detach().numpy()
    return weights
