"""NumPy's view of memory that something else owns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class _Loan:
    def __init__(self, address: int, shape: tuple[int, ...], dtype: str, owner: object) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": np.dtype(dtype).str,
        }


def view(address: int, shape: tuple[int, ...], dtype: str, owner: object) -> Array:
    """A dense array at the address, which keeps the owner alive. The memory is not touched."""
    return np.asarray(_Loan(address, shape, dtype, owner))
