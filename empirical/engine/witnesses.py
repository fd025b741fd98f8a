"""Counterexamples, and their files. docs/files.md describes the format."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.rechecking import run_in_floats
from priorcheck.empirical.engine.trials import Trial
from priorcheck.empirical.measurements.masks import CodedDiffraction, FourierMask, Masked, PixelMask
from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.priors import Decoder, Generator, ImageDecoder, Prior
from priorcheck.empirical.runtime.files import write_atomically
from priorcheck.empirical.runtime.tape import Entry, Tape
from priorcheck.kernels.activations import Activation, activation
from priorcheck.kernels.convolution import Convolution
from priorcheck.kernels.layers import Dense, Layer
from priorcheck.kernels.wiring import Beside, Taps

FORMAT = 2
PRIORS: dict[str, Any] = {"generator": Generator, "decoder": Decoder, "image decoder": ImageDecoder}
LAYERS: dict[str, Any] = {
    "dense": Dense,
    "convolution": Convolution,
    "taps": Taps,
    "beside": Beside,
}
MASKS: dict[str, Any] = {
    "pixel mask": PixelMask,
    "fourier mask": FourierMask,
    "coded diffraction": CodedDiffraction,
}
MAX_BYTES = 1 << 30
MOST_BUILT = 1 << 20  # entries of one array that a claim builds, for it to be stored


@dataclass(frozen=True)
class Case:
    """One violation: the arguments, what its searches found, and the arrays that it `built`.

    It is the `draw` of that number, or what the claim's strategies make of the `choices`.
    """

    instance: Instance
    brackets: list[Entry]
    draw: int | None = None
    choices: Any = None
    built: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Code:
    """Stands for a user's model or function, since a file holds no code. The claim supplies it."""

    name: str


def stand_in(value: Any) -> Any:
    """What a file holds of an argument."""
    if isinstance(value, Model):
        plain = {k: x for k, x in vars(value).items() if isinstance(x, int | float | str)}
        return Code(f"{type(value).__qualname__}({describe(plain, 17)})")
    return Code(value.__qualname__) if isinstance(value, FunctionType) else value


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return 0 < len(value) <= 100 and all(map(_is_matrix, value))
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufc" and value.size <= MOST_BUILT
    return isinstance(value, Prior) or (
        isinstance(value, Masked) and max(value.shape) <= MOST_BUILT
    )


def case_of(claim: Claim, trial: Trial, draw: int | None = None) -> Case:
    """Runs the trial once more, without its searches, to see the matrices that it builds."""
    searches = trial.searches
    again = run_in_floats(
        claim,
        trial.instance,
        Tape(reused=searches.calls) if searches.calls else Tape([*searches.entries]),
        watch=True,
    )
    built = {
        name: x
        for name, x in again.variables.items()
        if name not in trial.instance and _is_matrix(x)
    }
    return Case(trial.instance, searches.entries, draw, trial.choices, built)


@dataclass(frozen=True, eq=False, repr=False)
class Witness:
    """One violation of a for-all claim, or enough of a random one's `draws` to redo its test."""

    claim: str
    digest: str
    cases: Sequence[Case]
    draws: int | None = None
    seed: int = 0
    format: int = FORMAT

    @property
    def instance(self) -> Instance:
        return self.cases[0].instance

    def __getitem__(self, name: str) -> Any:
        return self.instance[name]

    def __repr__(self) -> str:
        return f"Witness({self.claim!r}, {describe(self.instance)})"

    def dumps(self) -> str:
        cases = [_encode(vars(case)) for case in self.cases]
        return (
            json.dumps({"format": self.format, **vars(self), "cases": cases}, allow_nan=False)
            + "\n"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.dumps())


def describe(instance: Instance, digits: int = 6) -> str:
    """The arguments in a line, large arrays by their shapes."""

    def brief(value: Any) -> str:
        if isinstance(value := stand_in(value), Code):
            return value.name
        if isinstance(value, np.ndarray):
            shape = f"⟨{' × '.join(map(str, value.shape))}⟩"
            return brief(value.tolist()) if value.size <= 6 else shape
        if isinstance(value, list | tuple):
            return (
                f"[{', '.join(map(brief, value))}]" if len(value) <= 6 else f"⟨{len(value)} items⟩"
            )
        return f"{value:.{digits}g}" if isinstance(value, float) and digits < 17 else str(value)

    return ", ".join(f"{name} = {brief(value)}" for name, value in instance.items())


def _encode(value: Any) -> Any:
    """JSON's own types stand for themselves; any other is an object with a "$" tag."""
    match value := stand_in(value):
        case Code():
            return {"$": "code", "value": value.name}
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else {"$": "float", "value": str(value)}
        case complex() | np.ndarray() if np.iscomplexobj(value):
            return {"$": "complex", "value": _encode([value.real, value.imag])}
        case np.generic():
            return _encode(value.item())
        case np.ndarray() if value.dtype.kind in "biuf":
            data = value if np.isfinite(value).all() else value.astype(str)
            return {
                "$": "array",
                "dtype": value.dtype.name,
                "shape": value.shape,
                "value": data.tolist(),
            }
        case list():
            return [_encode(item) for item in value]
        case dict() if all(isinstance(key, str) and key != "$" for key in value):
            return {key: _encode(item) for key, item in value.items()}
        case tuple():
            return {"$": "tuple", "value": _encode(list(value))}
        case Fraction():
            return {"$": "fraction", "value": [value.numerator, value.denominator]}
        case Prior():
            kind = next(name for name, cls in PRIORS.items() if type(value) is cls)
            arguments = value.arguments()
            layered = isinstance(arguments[0], tuple) and isinstance(arguments[0][0], Layer)
            return {"$": "network" if layered else kind, "value": _encode(arguments)}
        case Masked():
            kind = next(name for name, cls in MASKS.items() if type(value) is cls)
            return {"$": kind, "value": _encode(value.arguments())}
        case Activation():
            return {"$": "activation", "value": str(value)}
        case Layer():
            kind = next(name for name, cls in LAYERS.items() if type(value) is cls)
            return {"$": kind, "value": [_encode(getattr(value, f.name)) for f in fields(value)]}
    raise ValueError(f"a witness file cannot hold a value of type {type(value).__name__}")


def _decode(record: dict[str, Any]) -> Any:
    match record.get("$"):
        case None:
            return record
        case "float":
            return float(record["value"])
        case "array" if np.dtype(record["dtype"]).kind in "biuf":
            return np.array(record["value"], dtype=record["dtype"]).reshape(record["shape"])
        case "complex":
            return record["value"][0] + 1j * record["value"][1]
        case "tuple":
            return tuple(record["value"])
        case "fraction":
            return Fraction(*record["value"])
        case "code":
            return Code(record["value"])
        case "activation":
            return activation(record["value"])
        case "network":
            return Generator.of_layers(*record["value"])
        case str(kind) if kind in LAYERS:
            return LAYERS[kind](*record["value"])
        case str(kind) if kind in MASKS:
            return MASKS[kind](*record["value"])
        case str(kind) if kind in PRIORS:
            return getattr(PRIORS[kind], "plain", PRIORS[kind])(*record["value"])
    raise ValueError(f"unknown kind of value {record['$']!r}")


def loads(text: str | bytes, name: str = "the text") -> Witness:
    try:
        record = json.loads(text, object_hook=_decode)
        if (version := record["format"]) not in range(1, FORMAT + 1):
            raise ValueError(f"it has format {version!r} and this version reads up to {FORMAT}")
        witness = Witness(**{**record, "cases": [Case(**case) for case in record["cases"]]})
        if not isinstance(witness.claim, str) or not witness.cases:
            raise ValueError("it names no claim or holds no instance")
        if not all(
            isinstance(case.instance, dict)
            and isinstance(case.brackets, list)
            and isinstance(case.built, dict)
            for case in witness.cases
        ):
            raise ValueError("its cases are malformed")
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{name} is not a witness file: {cause}") from None
    return witness


def load(path: str | os.PathLike[str]) -> Witness:
    if (size := Path(path).stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path} has {size:,} bytes; a witness file may have {MAX_BYTES:,}")
    return loads(Path(path).read_bytes(), str(path))
