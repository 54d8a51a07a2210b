"""Pretrained networks in numpy, which spares a robot the gigabytes of a framework.

Each takes standardised RGB as height x width x 3, and gives a vector for each patch as rows x columns x channels.
Two pictures whose mean vectors are further apart than `novelty`, by one minus the cosine, show different scenes.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cba_core.arrays import Array


class Dinov2:
    """Runs DINOv2 (Oquab et al., 2023), with the weights as transformers names them."""

    size = (168, 126)
    novelty = 0.25

    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self._weights = weights
        self._heads = config["num_attention_heads"]
        self._patch = config["patch_size"]
        self._layers = config["num_hidden_layers"]
        self._grid = columns, rows = [side // self._patch for side in self.size]
        places = weights["embeddings.position_embeddings"][0]
        side = round((len(places) - 1) ** 0.5)
        grid = np.tensordot(_bicubic(side, rows), places[1:].reshape(side, side, -1), 1)
        self._places = (_bicubic(side, columns) @ grid).reshape(rows * columns, -1)
        self._first = weights["embeddings.cls_token"][0] + places[:1]

    def __call__(self, image: Array) -> Array:
        columns, rows = self._grid
        patches = image.reshape(rows, self._patch, columns, self._patch, 3).transpose(0, 2, 4, 1, 3)
        x = self._linear("embeddings.patch_embeddings.projection", patches.reshape(rows * columns, -1))
        x = np.vstack([self._first, x + self._places])
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attend(f"{layer}.attention", self._norm(f"{layer}.norm1", x))
            x += self._weights[f"{layer}.layer_scale1.lambda1"] * attended
            h = self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.norm2", x))
            h *= 0.5 + 0.5 * np.tanh(h * (0.7978846 + 0.0356774 * h * h))  # GELU
            x += self._weights[f"{layer}.layer_scale2.lambda1"] * self._linear(f"{layer}.mlp.fc2", h)
        return self._norm("layernorm", x[1:]).reshape(rows, columns, -1)

    def _attend(self, name: str, x: Array) -> Array:
        query, key, value = (
            self._linear(f"{name}.attention.{part}", x).reshape(len(x), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
        # Without a floor, weights near zero become denormal numbers, which are slow.
        weights = np.exp(np.maximum(scores - scores.max(axis=2, keepdims=True), -30))
        mixed = weights @ value / weights.sum(axis=2, keepdims=True)
        return self._linear(f"{name}.output.dense", mixed.swapaxes(0, 1).reshape(len(x), -1))

    def _linear(self, name: str, x: Array) -> Array:
        weight = self._weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6)
        return x * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _bicubic(old: int, new: int) -> Array:
    """Return the matrix that shrinks a row as torch does, which samples it and does not average."""
    gap = np.abs(((np.arange(new) + 0.5) * old / new - 0.5)[:, None] - np.arange(old))
    near = (1.25 * gap - 2.25) * gap**2 + 1
    far = -0.75 * (((gap - 5) * gap + 8) * gap - 4)
    return np.where(gap < 1, near, far * (gap < 2)).astype(np.float32)


class ResNet:
    """Runs a ResNet (He et al., 2016), with the weights as timm and torchvision name them.

    Only two of its four stages are run. They keep more of a scene's layout, in half the time.
    """

    size = (192, 144)
    novelty = 0.018

    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self._filters = {
            name.removesuffix(".weight"): _with_norm(name.removesuffix(".weight"), weights)
            for name, weight in weights.items()
            if weight.ndim == 4 and not name.startswith(("layer3", "layer4"))
        }
        self._blocks = [
            (block, 2 if stage > 1 and block.endswith(".0") else 1)
            for stage in (1, 2)
            for block in takewhile(
                lambda b: f"{b}.conv1" in self._filters, (f"layer{stage}.{n}" for n in count())
            )
        ]

    def __call__(self, image: Array) -> Array:
        x = _windows(np.maximum(self._convolve("conv1", image, 2), 0), 3, 2).max(axis=(2, 3))
        for block, stride in self._blocks:
            steps = [1, stride, 1] if f"{block}.conv3" in self._filters else [stride, 1]
            y = self._convolve(f"{block}.conv1", x, steps[0])
            for number, step in enumerate(steps[1:], 2):
                y = self._convolve(f"{block}.conv{number}", np.maximum(y, 0), step)
            if f"{block}.downsample.0" in self._filters:
                x = self._convolve(f"{block}.downsample.0", x, stride)
            x = np.maximum(x + y, 0)
        return x

    def _convolve(self, name: str, x: Array, stride: int) -> Array:
        weight, bias = self._filters[name]
        windows = _windows(x, len(weight), stride)
        rows, columns = windows.shape[:2]
        return (windows.reshape(rows * columns, -1) @ weight.reshape(-1, len(bias)) + bias).reshape(
            rows, columns, -1
        )


def _with_norm(name: str, weights: Mapping[str, Array]) -> tuple[Array, Array]:
    """Return a convolution and the batch normalisation after it, as one."""
    norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    weight = np.ascontiguousarray(weights[f"{name}.weight"].transpose(2, 3, 1, 0) * scale)
    weight[np.abs(weight) < 1e-20] = 0  # denormal numbers are slow
    return weight, weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale


def _windows(x: Array, side: int, stride: int) -> Array:
    padded = np.pad(x, [(side // 2, side // 2), (side // 2, side // 2), (0, 0)]) if side > 1 else x
    return sliding_window_view(padded, (side, side), axis=(0, 1))[::stride, ::stride].transpose(0, 1, 3, 4, 2)
