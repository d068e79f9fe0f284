"""What the names and coordinates of an xarray.DataArray say. xarray is never imported here."""

import re
import sys
from typing import Any

import numpy as np

from ._errors import DataError
from ._frames import is_one_image
from ._memory import Array

# In the library's order.
_NAMES = {
    "frames": "t time frame frames",
    "rows": "y row rows height",
    "columns": "x col cols column columns width",
    "channels": "c channel channels band rgb color colour",
}
_AXIS_OF = {name: axis for axis, names in _NAMES.items() for name in names.split()}
_UNITS = {
    3600.0: "h hr hour hours",
    60.0: "min minute minutes",
    1.0: "s sec second seconds",
    1e-3: "ms msec millisecond milliseconds",
    1e-6: "us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s usec microsecond microseconds",
    1e-9: "ns nanosecond nanoseconds",
}
_SECONDS = {name: seconds for seconds, names in _UNITS.items() for name in names.split()}


def is_labelled(value: object) -> bool:
    xarray = sys.modules.get("xarray")
    return any(isinstance(value, getattr(xarray, kind, ())) for kind in ("DataArray", "Variable"))


def _split(dimension: object) -> tuple[str, str]:
    """Its name and its unit, as in "time_s" or "X (um)"."""
    name, unit, *_ = *re.split(r"[\W_]+", str(dimension).lower()), ""
    return name, unit


def without_spare_dimensions(array: Any) -> Any:
    """Microscopes give t, c, z, y and x, whether or not they took more than one of each."""
    axes = {dimension: _AXIS_OF.get(_split(dimension)[0]) for dimension in array.dims}
    if not {"rows", "columns"} <= set(axes.values()):
        return array
    frames = [dimension for dimension, axis in axes.items() if axis in ("frames", None)]
    longest_first = sorted(frames, key=lambda dimension: -array.sizes[dimension])
    spare = [dimension for dimension in longest_first[1:] if array.sizes[dimension] == 1]
    return array.squeeze(spare) if spare else array


def axes_of(array: Any) -> dict[str, Any]:
    """The dimension for each axis that the array has, in the library's order.

    Dimensions with other names fill the remaining axes in their own order.
    """
    named: dict[str, Any] = {}
    for dimension in array.dims:
        axis = _AXIS_OF.get(_split(dimension)[0])
        if axis and named.setdefault(axis, dimension) != dimension:
            raise DataError(f"both {named[axis]} and {dimension} are the {axis}; select one")
    others = [dimension for dimension in array.dims if dimension not in named.values()]
    needed = {"rows", "columns", *named}
    if len(needed) < array.ndim:
        needed.add("channels" if not named and is_one_image(array.shape) else "frames")
    if len(needed) < array.ndim and "channels" not in needed and not {"rows", "columns"} & {*named}:
        needed.add("channels")
    elif len(needed) < array.ndim:
        needed.add("frames")
    if len(needed) != array.ndim:
        raise DataError(
            f"the dimensions {array.dims} are not y and x, with at most one for frames and one "
            "named channel; select, stack or rename them"
        )
    return {
        axis: named[axis] if axis in named else others.pop(0) for axis in _NAMES if axis in needed
    }


def times_of(array: Any, dimension: Any) -> Array | None:
    """In seconds from the first frame, if the coordinate holds times or names its unit."""
    if dimension not in getattr(array, "coords", ()):
        return None
    coordinate = array.coords[dimension]
    values = np.asarray(coordinate)
    if values.dtype.kind in "mM":
        return np.asarray((values - values[0]) / np.timedelta64(1, "s"))
    unit = coordinate.attrs.get("units", _split(dimension)[1])
    is_time = unit in _SECONDS and values.dtype.kind in "iuf"
    return np.asarray((values - values[0]) * _SECONDS[unit]) if is_time else None
