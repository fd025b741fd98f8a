"""compare."""

from pathlib import Path
from typing import Annotated, Any

import priorcheck as pc
from priorcheck.commands import options
from priorcheck.commands.generators import Network
from priorcheck.commands.options import AsJson, Search, Workers, option, refuse_with, sizes
from priorcheck.commands.sweep import METHOD, MODEL, SameCode, methods_of, run_stored

SIGNALS = "An image, a folder of them, or an array with a signal in each row; by default the prior's range."


def _prior(network: Network, latent: str | None, seed: int) -> Any:
    if not latent:
        return network.load(seed)
    refuse_with("--latent", file=network.file)
    network.load(seed)  # which refuses what does not go with a random generator
    widths = sizes("--generator", network.generator or "")[1:]
    return [options.random_generator([k, *widths], seed) for k in sizes("--latent", latent)]


def compare(
    *,
    network: Network,
    methods: Annotated[
        list[str], option(f"{METHOD}; the first is the baseline.", None, "--method")
    ],
    rows: Annotated[str, option("The numbers of measurements, such as 10,20,40.")],
    model: Annotated[str, option(f"linear, magnitude, onebit, spiked, or {MODEL}")] = "linear",
    trials: Annotated[int, option("Instances in each cell of the grid.", min=1)] = 20,
    signals: Annotated[list[Path] | None, option(SIGNALS)] = None,
    noise: Annotated[str, option("Noise relative to the data; several make a second axis.")] = "0",
    latent: Annotated[
        str | None, option("Latent sizes in place of --generator's k, as a second axis.")
    ] = None,
    tolerance: Annotated[float, option("The largest relative error of a success.")] = 0.1,
    search: Search,
    out: options.Out = Path("priorcheck-comparison"),
    same_code: SameCode = None,
    workers: Workers,
    as_json: AsJson = False,
) -> int:
    """Run several methods on the same instances, over the number of measurements.

    Run it again to resume, or to add a method. Exits 4 if a trial raised.
    """
    from priorcheck.reports import terminal

    chosen, prior = methods_of(methods), _prior(network, latent, search.seed)
    settings: dict[str, Any] = {
        "rows": sizes("--rows", rows),
        "noise": sizes("--noise", noise, float),
    }
    settings |= {"trials": trials, "signals": signals or None, "tolerance": tolerance}
    settings |= {"out": out, "same_code": same_code, **vars(search), **vars(workers)}
    return run_stored(
        lambda: pc.compare(chosen, prior, model, **settings), terminal.show_inspection, out, as_json
    )
