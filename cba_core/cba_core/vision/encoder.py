"""Finds a pretrained encoder, in a folder or on the model hub, and turns pictures into numbers with it."""

import json
import sys
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError, about
from cba_core.vision.networks import Dinov2, ResNet
from cba_core.vision.picture import Picture

DEFAULT = "timm/resnet18.a1_in1k"
ROWS, COLUMNS = 9, 6
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], dtype=np.float32)  # ImageNet's
_RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
_REMEMBERED = 1500  # pictures, so that a refit encodes none again


class Encoder:
    def __init__(self, network: Dinov2 | ResNet) -> None:
        self._network, self.novelty = network, network.novelty
        self.numbers = lru_cache(_REMEMBERED)(self._numbers)
        self._run(np.zeros((*network.size[::-1], 3), np.float32))

    def _numbers(self, picture: Picture) -> Array:
        """A vector for each cell of the picture, as ROWS x COLUMNS x channels."""
        return self._run((picture.resized(*self._network.size) - _MEAN) / _SPREAD)

    def _run(self, image: Array) -> Array:
        patches = self._network(image)
        rows, columns, _ = patches.shape
        return patches.reshape(ROWS, rows // ROWS, COLUMNS, columns // COLUMNS, -1).mean(axis=(1, 3))


@cache
def load_encoder(name: str) -> Encoder:
    with about(f"encoder {name}"):
        if not (find_spec("safetensors") and find_spec("huggingface_hub")):
            raise InputError("pictures need the extra 'vision': pip install safetensors huggingface-hub")
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            config = json.loads(_file(name, "config.json").read_bytes())
            network = _network(config)
            weights = {
                key: x.astype(np.float32) for key, x in load_file(_file(name, "model.safetensors")).items()
            }
            return Encoder(network(weights, config))
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
            raise InputError(
                f"its files are damaged, or of another model ({type(error).__name__}: {error})"
            ) from None


def _network(config: dict[str, Any]) -> type[Dinov2] | type[ResNet]:
    kind = config.get("architecture") or config.get("model_type")
    if kind != "dinov2" and kind not in _RESNETS:
        raise InputError(f"this is a {kind!r} model; expected DINOv2, or one of timm's {', '.join(_RESNETS)}")
    return Dinov2 if kind == "dinov2" else ResNet


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir() or name.startswith(("/", ".")):
        if not (path := Path(name) / file).is_file():
            raise InputError(
                f"expected a folder with config.json and model.safetensors, but there is no {path}"
            )
        return path
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    try:
        # A copy is never replaced, so that a policy keeps its meaning and needs no network.
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
        print(
            f"Downloading {file} of the encoder {name}, once, from {constants.ENDPOINT} to {constants.HF_HUB_CACHE}",
            file=sys.stderr,
        )
        return Path(hf_hub_download(name, file))
    except Exception as error:  # from the hub, or from any library below it
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"cannot download {file} ({cause:.200}). Check the name and the network, "
            "or name a folder with its config.json and model.safetensors as the feature's 'encoder'"
        ) from None
