"""Tables: named columns of equal length."""

import html
import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from ._context import Context
from ._errors import DataError
from ._library import Handle, c, decode, encode
from ._memory import Array, view

if TYPE_CHECKING:
    import pandas

_REAL, _INTEGER, _TEXT = range(3)
_NUMBER_TYPES = {_REAL: "float64", _INTEGER: "int64"}
_ROWS_SHOWN = 10


class Columns(Protocol):
    """Such as a Table, a dict or a pandas.DataFrame."""

    def keys(self) -> Any: ...
    def __getitem__(self, name: str, /) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
TableLike: TypeAlias = Columns | FilePath


def _as_column(values: Any) -> Array:
    """Numbers may come as objects, as from the nullable types of pandas 1."""
    column = np.asarray(values)
    holds_numbers = column.dtype == object and all(isinstance(v, Real) for v in column.flat)
    return np.array(column.tolist()) if holds_numbers and column.size else column


class Table(dict[str, Array]):
    """Named NumPy columns of equal length. A column's name ends in its unit.

    `table["z_um"]` is a column, `table[table["z_um"] > 100]` a table of some rows, and `len(table)`
    the number of rows. It is a dict, so that `pandas.DataFrame` and its like take it.
    """

    def __init__(self, columns: Columns | Mapping[str, ArrayLike]) -> None:
        names = columns.keys()
        super().__init__({str(name): _as_column(columns[name]) for name in names})
        shapes = {column.shape for column in self.values()}
        if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
            raise DataError(f"a table's columns need one axis and one length, not {sorted(shapes)}")

    @property
    def columns(self) -> list[str]:
        """The names. Later releases may add to an operation's columns."""
        return list(self)

    def __len__(self) -> int:
        return len(next(iter(self.values()), ()))

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self.update(Table({**self, name: values}))

    # Those of a dict would compare arrays, which have no one answer.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, ({},), {"_columns": dict(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.update(state["_columns"])

    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Array | list[int]) -> "Table": ...
    def __getitem__(self, key: str | slice | Array | list[int]) -> "Array | Table":
        if not isinstance(key, str):
            return Table({name: np.atleast_1d(self[name][key]) for name in self})
        if key not in self:
            raise KeyError(f"no column {key!r} among {', '.join(self)}")
        return super().__getitem__(key)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(dict(self))

    def _shown(self, name: str) -> list[str]:
        form = ".6g" if self[name].dtype.kind == "f" else ""
        return [name, *(format(cell, form) for cell in self[name][:_ROWS_SHOWN])]

    def __repr__(self) -> str:
        columns = [
            [c.rjust(max(map(len, cells))) for c in cells] for cells in map(self._shown, self)
        ]
        return "\n".join([*map("  ".join, zip(*columns, strict=True)), f"[{len(self)} rows]"])

    def _repr_html_(self) -> str:
        """For notebooks."""
        rows = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
            for index, cells in enumerate(zip(*map(self._shown, self), strict=True))
            for tag in ["td" if index else "th"]
        ]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table>{body}</table><p>{len(self)} rows</p>"


def concatenate(tables: Sequence[Table]) -> Table:
    names = tables[0].columns if tables else []
    return Table({name: np.concatenate([table[name] for table in tables]) for name in names})


def unwrap_table(table: Handle) -> Table:
    rows = c.table_rows(table)

    def column(index: int) -> Array:
        kind = c.table_column_type(table, index)
        if kind == _TEXT:
            return np.array([decode(c.table_text(table, index, row)) for row in range(rows)], str)
        if rows == 0:
            return np.empty(0, _NUMBER_TYPES[kind])
        return view(c.table_column_data(table, index), (rows,), _NUMBER_TYPES[kind], table).copy()

    indices = range(c.table_columns(table))
    return Table({decode(c.table_column_name(table, index)): column(index) for index in indices})


def wrap_table(context: Context, table: Table) -> Handle:
    made = Handle(c.table_release)
    context.check(c.table_create(context, made.place))
    context.check(c.table_resize(context, made, len(table)))
    for index, name in enumerate(table):
        values = table[name]
        kind = {"f": _REAL, "i": _INTEGER, "u": _INTEGER, "b": _INTEGER}.get(values.dtype.kind)
        context.check(
            c.table_add_column(context, made, encode(name), _TEXT if kind is None else kind)
        )
        if kind is None:
            for row, cell in enumerate(values):
                context.check(c.table_set_text(context, made, index, row, encode(str(cell))))
        elif len(values):
            address = c.table_column_data(made, index)
            view(address, values.shape, _NUMBER_TYPES[kind], made)[:] = values
    return made


def read_table(path: FilePath) -> Table:
    """Reads a CSV file as the command does, also as spreadsheets and ImageJ save it."""
    context, table = Context(), Handle(c.table_release)
    context.check(c.table_read(context, encode(os.fspath(path)), None, table.place))
    return unwrap_table(table)


def is_table(value: object) -> bool:
    return hasattr(value, "keys")


def as_table(value: Any) -> Table:
    if isinstance(value, str | os.PathLike):
        return read_table(value)
    if not is_table(value):
        raise TypeError(f"give a table, a DataFrame, a dict or a file, not {type(value).__name__}")
    return Table(value)


def devices() -> Table:
    """A row for each device, and one for each back end that has none, with a note that says why."""
    context, table = Context(), Handle(c.table_release)
    context.check(c.list_devices(context, table.place))
    return unwrap_table(table)
