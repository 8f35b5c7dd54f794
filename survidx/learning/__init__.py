"""Learning with equivalence constraints, on any array."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from survidx.learning.arrays import InputError
    from survidx.learning.constraints import Constraints, ContradictionError
    from survidx.learning.dendrogram import Dendrogram
    from survidx.learning.neighbours import Neighbours, nearest_neighbours
    from survidx.learning.rca import RCA, Whitening
    from survidx.learning.typical_cut import TypicalCut

__all__ = [
    "RCA",
    "Constraints",
    "ContradictionError",
    "Dendrogram",
    "InputError",
    "Neighbours",
    "TypicalCut",
    "Whitening",
    "nearest_neighbours",
]

_MODULE_OF = {
    "Constraints": "constraints",
    "ContradictionError": "constraints",
    "Dendrogram": "dendrogram",
    "InputError": "arrays",
    "Neighbours": "neighbours",
    "RCA": "rca",
    "TypicalCut": "typical_cut",
    "Whitening": "rca",
    "nearest_neighbours": "neighbours",
}


def __getattr__(name: str) -> object:
    # Loaded on first use: some learners need SciPy, which a query cannot afford to import.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
