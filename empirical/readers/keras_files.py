"""The variables and the config in Keras's files: .keras, .h5 and .weights.h5."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.readers.arrays import Arrays, hdf5_datasets
from priorcheck.empirical.readers.limits import check_size
from priorcheck.empirical.runtime.extras import require

_CONTAINERS = ("layers", "_layers", "_layer_checkpoint_dependencies", "vars")


@dataclass(frozen=True)
class Saved:
    """`variables` has every layer by its dotted path, and `config` is that of a whole model.

    If the file is `listed`, layers are in order and go by their own names, and so do variables.
    Otherwise a layer goes by its class or its attribute, and its variables are numbered.
    """

    variables: dict[str, Arrays]
    listed: bool
    config: dict[str, Any] | None
    version: tuple[int, ...]  # of Keras; empty if the file does not say
    backend: str


def _text(value: Any) -> str:
    return str(np.asarray(value).astype(str).item())


def _names(group: Any, attribute: str) -> list[str]:
    return [*map(_text, group.attrs.get(attribute, []))]


def _listed(root: Any) -> dict[str, Arrays]:
    found: dict[str, Arrays] = {}
    for top in [*_names(root, "layer_names"), *{"top_level_model_weights"} & root.keys()]:
        if not (names := _names(root[top], "weight_names")) and top != "top_level_model_weights":
            found[top] = {}
        for name in names:
            *scopes, kind = name.partition(":")[0].split("/")
            own = not scopes or re.fullmatch(rf"{re.escape(top)}(_\d+)*", scopes[-1])
            variables = found.setdefault(top if own else f"{top}.{scopes[-1]}", {})
            if kind in variables:
                raise ValueError(f"{top} has two variables named {name}")
            variables[kind] = np.asarray(root[top][name])
    return found


def _numbered(root: Any, datasets: dict[str, Any]) -> dict[str, Arrays]:
    paths: list[str] = []
    root.visit(paths.append)
    found: dict[str, Arrays] = {}
    for path in paths:
        *scopes, last = re.split(r"[/\\]", path)
        layer = ".".join(scope for scope in scopes if scope not in _CONTAINERS)
        if path in datasets:
            found.setdefault(layer, {})[last] = np.asarray(datasets[path])
        elif last == "vars":
            found.setdefault(layer, {})
    return found


def read_saved(path: Path) -> Saved:
    source: Any = path
    config, about = None, {}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
            config, source = (
                archive.read("config.json"),
                io.BytesIO(archive.read("model.weights.h5")),
            )
            if "metadata.json" in archive.namelist():
                about = json.loads(archive.read("metadata.json"))
    with require("h5py", f"reading {path}").File(source) as file:
        root, config = file.get("model_weights", file), config or file.attrs.get("model_config")
        about = {**root.attrs, **file.attrs, **about}
        datasets, listed = hdf5_datasets(path, root), "layer_names" in root.attrs
        variables = _listed(root) if listed else _numbered(root, datasets)
    whole = json.loads(config) if config is not None else {"config": {}}
    model = {"layers": whole["config"]} if isinstance(whole["config"], list) else whole["config"]
    model["class_name"] = whole.get("class_name")
    version, backend = (_text(about.get(key, "")) for key in ("keras_version", "backend"))
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    return Saved(variables, listed, model if "layers" in model else None, numbers, backend)
