"""The methods that an experiment runs, each under a label, as arguments of `solve`."""

from collections.abc import Mapping, Sequence
from typing import Any

from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime.scripts import defined_in
from priorcheck.empirical.solvers.iterates import name_of
from priorcheck.empirical.solvers.problem import Method
from priorcheck.empirical.sweeps.header import METHOD

Options = dict[str, Any]
Given = str | Method | tuple[str | Method, Mapping[str, Any]]
Methods = Given | Sequence[Given] | Mapping[str, Given]


def _has_options(given: object) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping)


def _options(given: Any) -> Options:
    method, options = given if _has_options(given) else (given, {})
    if isinstance(method, str) and ".py:" in method:
        method = defined_in(method)
    if not (isinstance(method, str) or callable(method)):
        raise ValueError(
            f"a method is a name, a function, or a pair of one and its options, got {given!r:.80}"
        )
    if taken := {"A", "y", "seed", "method"}.intersection(options):
        raise ValueError(f"{min(taken)} is the experiment's to choose, and no option of a method")
    return {"method": method, **options}


def _label(options: Options) -> str:
    method, *rest = options.items()
    name = method[1] if isinstance(method[1], str) else name_of(method[1])
    plain = [f"{key}={value}" for key, value in rest if isinstance(value, str | int | float)]
    return ", ".join([name, *plain])


def labelled(methods: Methods) -> dict[str, Options]:
    """In the order given. Where they have no labels, each is known by its name and options."""
    if isinstance(methods, Mapping):
        pairs = [(str(label), _options(given)) for label, given in methods.items()]
    else:
        single = isinstance(methods, str) or callable(methods) or _has_options(methods)
        listed: Any = [methods] if single else methods
        pairs = [(_label(options), options) for options in map(_options, listed)]
    if not pairs:
        raise ValueError("there are no methods")
    labels = [label for label, _ in pairs]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise ValueError(f"two methods are called {twice[0]!r}; give each a label of its own")
    return dict(pairs)


def essence(prior: Any) -> Any:
    """What tells a prior from another, without what it caches as it is used."""
    return [type(prior).__name__, prior.arguments()] if isinstance(prior, Prior) else prior


def parts_of(methods: Mapping[str, Options]) -> dict[str, Any]:
    """Each has its own hash, so that a stored sweep can gain a method."""
    return {
        METHOD.format(label): {key: essence(options[key]) for key in sorted(options)}
        for label, options in methods.items()
    }
