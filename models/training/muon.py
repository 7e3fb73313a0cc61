"""The Muon optimiser (Jordan and others, 2024): momentum, with each matrix's step made orthogonal.

PyTorch's own works in bfloat16, which is nine times slower on a processor that lacks it.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
_FLOOR = 4e-6
"""Directions with less than this share of a step's energy are not magnified to full length."""


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.nn.Parameter], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = orthogonal(matrix.grad.lerp(velocity, MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * max(1, len(matrix) / matrix.shape[1]) ** 0.5)


def orthogonal(matrix: Tensor) -> Tensor:
    """`(M M')^(-1/2) M`: the matrix with all its singular values set to 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    energies, axes = torch.linalg.eigh(matrix @ matrix.T)
    whitened: Tensor = (axes * (energies.clamp(min=0) + _FLOOR).rsqrt()) @ axes.T @ matrix
    return whitened
