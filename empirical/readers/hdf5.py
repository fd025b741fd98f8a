"""What is checked before an HDF5 file is read."""

from pathlib import Path
from typing import Any

from priorcheck.empirical.readers.limits import Refusal, check_size
from priorcheck.empirical.runtime.extras import require


def hdf5_datasets(path: Path, root: Any) -> dict[str, Any]:
    """The datasets under an open group, by path, once their total size has been checked."""
    h5py, found = require("h5py", f"reading {path}"), dict[str, Any]()
    root.visititems(found.__setitem__)
    datasets = {name: item for name, item in found.items() if isinstance(item, h5py.Dataset)}
    if any(item.external or item.is_virtual for item in datasets.values()):
        raise Refusal(f"{path} keeps its data in other files, which are not followed")
    check_size(path, sum(item.nbytes for item in datasets.values()))
    return datasets
