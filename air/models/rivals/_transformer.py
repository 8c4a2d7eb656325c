"""The network behind `ViT` and its training. Tokens are float32 arrays (n, tokens, pixels in a patch)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from air.models._folds import pooled_mse
from air.models.rivals._base import Array, regress, residuals
from air.models.rivals._tuning import best_along

_WIDTH = 32
_HEADS = 2
_LAYERS = 2
_BATCH = 32
_LEARNING_RATE = 2e-3
_DECAY = 0.1
_MAX_EPOCHS = 60
_PATIENCE = 4


class _Network(nn.Module):
    def __init__(self, n_tokens: int, token_size: int) -> None:
        super().__init__()
        self.embed = nn.Linear(token_size, _WIDTH)
        self.position = nn.Parameter(0.1 * torch.randn(n_tokens, _WIDTH))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(_WIDTH, _HEADS, 2 * _WIDTH, 0.0, batch_first=True, norm_first=True)
                for _ in range(_LAYERS)
            )
        )
        self.head = nn.Parameter(torch.zeros(n_tokens, _WIDTH))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        encoded = self.layers(self.embed(tokens) + self.position)
        return encoded.flatten(1) @ self.head.flatten() / len(self.head) ** 0.5


def train(
    tokens: Array, y: Array, groups: NDArray | None, Z: Array, held: NDArray[np.bool_], seed: int
) -> tuple[Array, int]:
    """Train on the rows outside `held`. Return the weights that did best on `held`, and their epoch."""
    network = _build(tokens, seed)
    held_groups = None if groups is None else groups[held]

    def scored() -> Iterator[tuple[float, tuple[Array, int]]]:
        for epoch, (intercept, coef) in enumerate(_epochs(network, tokens[~held], y[~held], Z[~held], seed)):
            predicted = intercept + Z[held] @ coef + _apply(network, tokens[held])
            weights = parameters_to_vector(network.parameters()).detach().numpy()
            yield float(pooled_mse(y[held], predicted, held_groups)), (weights, epoch)

    return best_along(scored(), _PATIENCE)[1]


def predict(weights: Array, tokens: Array) -> Array:
    """Return the mean output of the networks in the rows of `weights`."""
    return np.mean([_apply(network, tokens) for network in _restore(weights, tokens)], axis=0)


def gradient(weights: Array, tokens: Array) -> Array:
    """Return the gradient of `predict` with respect to the tokens."""
    inputs = torch.from_numpy(tokens)
    total = torch.zeros_like(inputs)
    for network in _restore(weights, tokens):
        for batch, part in zip(inputs.split(_BATCH), total.split(_BATCH), strict=True):
            part += torch.autograd.grad(network(batch.requires_grad_()).sum(), batch)[0]
    return total.numpy() / len(weights)


def _epochs(network: _Network, tokens: Array, y: Array, Z: Array, seed: int) -> Iterator[tuple[Array, Array]]:
    """Train `network` in place, and yield the unpenalised terms at the start and after each epoch."""
    optimizer = torch.optim.AdamW(network.parameters(), lr=_LEARNING_RATE, weight_decay=_DECAY)
    rng = np.random.default_rng(seed)
    output = np.zeros(len(y))
    yield regress(Z, y)
    for _ in range(_MAX_EPOCHS):
        intercept, coef = regress(Z, y - output)
        target = torch.tensor(y - intercept - Z @ coef, dtype=torch.float32)
        for rows in np.array_split(rng.permutation(len(y)), -(-len(y) // _BATCH)):
            predicted = network(torch.from_numpy(tokens[rows]))
            optimizer.zero_grad()
            nn.functional.mse_loss(predicted, target[rows]).backward()
            optimizer.step()
            output[rows] = predicted.detach().numpy()
        yield intercept, coef


def _build(tokens: Array, seed: int = 0) -> _Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return _Network(*tokens.shape[1:])


def _restore(weights: Array, tokens: Array) -> Iterator[_Network]:
    network = _build(tokens)
    for row in weights:
        vector_to_parameters(torch.tensor(row), network.parameters())
        yield network


def _apply(network: _Network, tokens: Array) -> Array:
    with torch.no_grad():
        return (
            torch.cat([network(batch) for batch in torch.from_numpy(tokens).split(_BATCH)]).double().numpy()
        )
