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
_REVISIONS = {DEFAULT: "491b427b45c94c7fb0e78b5474cc919aff584bbf"}  # that the documented figures are of
_IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]  # mean and deviation, where a model states none
_PREPROCESSOR, _AS_IMAGENET = "preprocessor_config.json", "facebook/dinov2-"
_RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
_REMEMBERED = 1500  # pictures, so that a refit encodes none again


class Encoder:
    """Turns a picture into numbers with a pretrained network, and remembers the newest."""

    def __init__(self, name: str, network: Dinov2 | ResNet, mean: Array, spread: Array) -> None:
        self.name = name
        self.novelty = network.novelty
        self._network = network
        self._mean = mean
        self._spread = spread
        self.numbers = lru_cache(_REMEMBERED)(self._numbers)
        self._run(np.zeros((*network.size[::-1], 3), np.float32))

    def _numbers(self, picture: Picture) -> Array:
        """Return a vector for each cell of the picture, as ROWS x COLUMNS x channels."""
        return self._run((picture.resized(*self._network.size) - self._mean) / self._spread)

    def _run(self, image: Array) -> Array:
        patches = self._network(image)
        rows, columns, _ = patches.shape
        return patches.reshape(ROWS, rows // ROWS, COLUMNS, columns // COLUMNS, -1).mean(axis=(1, 3))


def load_encoder(name: str) -> Encoder:
    """Return the encoder in a folder or on the model hub. It is loaded only once."""
    return _load(pinned(name))


@cache
def pinned(name: str) -> str:
    """Return a model on the hub as NAME@COMMIT, which means the same weights on any computer.

    A folder stays as it is.
    """
    with about(f"encoder {name}"):
        if not (find_spec("safetensors") and find_spec("huggingface_hub")):
            raise InputError("pictures need the extra 'vision': pip install safetensors huggingface-hub")
        config = _file(name, "config.json")
        return name if _is_folder(name) else f"{name.partition('@')[0]}@{config.parent.name}"


@cache
def _load(name: str) -> Encoder:
    with about(f"encoder {name}"):
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            config = json.loads(_file(name, "config.json").read_bytes())
            network = _network(config)
            weights = {
                key: x.astype(np.float32) for key, x in load_file(_file(name, "model.safetensors")).items()
            }
            return Encoder(name, network(weights, config), *_standard(name, config))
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


def _standard(name: str, config: dict[str, Any]) -> Array:
    """Return the mean and deviation of the colours that a model was trained on.

    transformers keeps them in a file of their own.
    """
    stated = config.get("pretrained_cfg", config)
    held = (Path(name) / _PREPROCESSOR).is_file() if _is_folder(name) else not name.startswith(_AS_IMAGENET)
    if "model_type" in config and held:
        own = json.loads(_file(name, _PREPROCESSOR).read_bytes())
        stated = {key.removeprefix("image_"): value for key, value in own.items()}
        stated = stated if stated.get("do_normalize", True) else {"mean": 0, "std": 1}
    both = (stated.get(key, default) for key, default in zip(("mean", "std"), _IMAGENET, strict=True))
    standard = np.array([np.broadcast_to(values, 3) for values in both], np.float32)
    if not (np.isfinite(standard).all() and (standard[1] > 0).all()):
        raise ValueError(f"its mean and deviation are {standard.tolist()}")
    return standard


def _is_folder(name: str) -> bool:
    return Path(name).is_dir() or name.startswith(("/", "."))


def _file(name: str, file: str) -> Path:
    if _is_folder(name):
        if not (path := Path(name) / file).is_file():
            raise InputError(
                f"expected a folder with config.json and model.safetensors, but there is no {path}"
            )
        return path
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    model, _, revision = name.partition("@")
    revision = revision or _REVISIONS.get(model, "main")
    try:
        # A copy is never replaced, so that a policy keeps its meaning and needs no network.
        if isinstance(cached := try_to_load_from_cache(model, file, revision=revision), str):
            return Path(cached)
        print(
            f"Downloading {file} of the encoder {model}, once, from {constants.ENDPOINT} to {constants.HF_HUB_CACHE}",
            file=sys.stderr,
        )
        return Path(hf_hub_download(model, file, revision=revision))
    except Exception as error:  # from the hub, or from any library below it
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"cannot download {file} ({cause:.200}). Check the name and the network, "
            "or name a folder with its config.json and model.safetensors as the feature's 'encoder'"
        ) from None
