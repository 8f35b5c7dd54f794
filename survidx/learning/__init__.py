"""Learning with equivalence constraints, on any array."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from survidx.learning.arrays import InputError
    from survidx.learning.assignment import TooFewGroupsError
    from survidx.learning.constraints import Constraints, ContradictionError
    from survidx.learning.dendrogram import Dendrogram
    from survidx.learning.em import ConstrainedEM
    from survidx.learning.kernel_kmeans import KernelKMeans
    from survidx.learning.mphs import MPHS
    from survidx.learning.neighbours import Neighbours, nearest_neighbours
    from survidx.learning.pcp import PCP
    from survidx.learning.rca import RCA, Whitening
    from survidx.learning.typical_cut import TypicalCut

__all__ = [
    "MPHS",
    "PCP",
    "RCA",
    "ConstrainedEM",
    "Constraints",
    "ContradictionError",
    "Dendrogram",
    "InputError",
    "KernelKMeans",
    "Neighbours",
    "TooFewGroupsError",
    "TypicalCut",
    "Whitening",
    "nearest_neighbours",
]

_MODULE_OF = {
    "ConstrainedEM": "em",
    "Constraints": "constraints",
    "ContradictionError": "constraints",
    "Dendrogram": "dendrogram",
    "InputError": "arrays",
    "KernelKMeans": "kernel_kmeans",
    "MPHS": "mphs",
    "Neighbours": "neighbours",
    "PCP": "pcp",
    "RCA": "rca",
    "TooFewGroupsError": "assignment",
    "TypicalCut": "typical_cut",
    "Whitening": "rca",
    "nearest_neighbours": "neighbours",
}

if not TYPE_CHECKING:  # or a misspelt name would pass for an object

    def __getattr__(name):
        # Loaded on first use: some learners need SciPy, which a query cannot afford to import.
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__():
        return __all__
