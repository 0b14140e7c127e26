"""From a grid to a DataFrame, refusing rows that do not line up."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from jaxheur.data.encoding import unique_names
from jaxheur.data.reading.footer import find_end
from jaxheur.data.reading.grid import Grid, check_size, flags, matches
from jaxheur.data.reading.header import Header, find_header
from jaxheur.data.reading.layout import Body, is_comment
from jaxheur.data.reading.values import Column, tidy
from jaxheur.data.spelling import NUMBER
from jaxheur.errors import InputError, require
from jaxheur.phrases import counted, listed


def build_table(grid: Grid, header_line: int | None, decimal: str | None) -> pd.DataFrame:
    _, columns, notes = find_table(grid, header_line)
    shared = shared_decimal(columns.values())
    values = {c.name: c.read(decimal or c.decimal or shared) for c in columns.values()}
    return with_notes(pd.DataFrame(values), notes)


def find_table(
    grid: Grid, header_line: int | None
) -> tuple[np.ndarray, dict[int, Column], list[str]]:
    """The data rows, the columns by their position in a row, and notes on what else is there."""
    require(len(grid), "The file is empty. Check that the export finished.")
    check_size(len(grid), int(np.median(grid.widths)))
    body = Body(grid)
    header = find_header(body, header_line)
    rows = _data_rows(body, header)
    require(len(rows), "There are no data rows below the names. Check that the export finished.")
    names = _line_up(body, header, rows)
    check_size(len(rows), sum(map(bool, names)))
    _refuse_second_header(body, names, rows)
    chosen, notes = _choose_columns(grid, names, rows, named=header.row is not None)

    def column(position: int, name: str) -> Column:
        stored = None if grid.stored is None else grid.stored[grid.starts[rows] + position]
        return Column(name, grid.column(position, rows), stored, lambda at: grid.place(rows[at]))

    columns = dict(zip(chosen, map(column, chosen, unique_names(chosen.values())), strict=True))
    return rows, columns, [*grid.notes, *_skipped(grid, header, rows), *notes]


def shared_decimal(columns: Iterable[Column]) -> str | None:
    """The decimal mark on which all columns that prove one agree."""
    marks = {column.decimal for column in columns if column.is_numeric} - {None}
    return marks.pop() if len(marks) == 1 else None


def with_notes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if notes:
        table.attrs["notes"] = tuple(notes)
    return table


def _data_rows(body: Body, header: Header) -> np.ndarray:
    grid = body.grid
    rows = np.arange(header.start, find_end(body, header.start))
    hashed = np.flatnonzero(flags(pc.starts_with(grid.column(0, rows), "#")))
    comments = [
        at
        for at in hashed
        if is_comment(grid.row(rows[at])[0])
        and (0 in body.measured or not body.is_data(body.row(rows[at])))
    ]
    return np.delete(rows, comments) if body.measured else rows


def _line_up(body: Body, header: Header, rows: np.ndarray) -> list[str]:
    """One name per column, empty where there is none, once every row is known to fit them."""
    grid = body.grid
    widths = grid.widths[rows]
    names = [re.sub(r"^Unnamed: \d+$", "", " ".join(tidy(name).split())) for name in header.names]
    if header.row is None:
        names = [""] * body.width
    elif len(names) == body.width - 1 and _has_row_names(body, rows):
        names = ["", *names]
    last = max((p + 1 for p, name in enumerate(names) if name), default=0)
    last = last or max(p + 1 for p in range(body.width) if grid.has(p, rows).any())

    long = [at for at in np.flatnonzero(widths > len(names)) if _spills(grid, rows[at], len(names))]
    short = np.flatnonzero(widths < last)
    # Some programs end a line early when only remarks are missing. A lost number is never safe.
    if len(short) > 1 and not grid.spaced and widths.min() > max(body.measured, default=0):
        short = short[:0]
    # Where lines end in a separator, a lost value shows only as one cell fewer than the rest.
    if len(odd := np.flatnonzero(widths < body.width)) == 1 and len(rows) > 2:
        short = np.union1d(short, odd[~grid.has(last - 1, rows[odd])])
    if misfits := sorted([*long, *short]):
        index = rows[misfits[0]]
        count = counted(grid.widths[index], "cell")
        if len(misfits) > len(rows) / 2 and header.row is not None:
            raise InputError(
                f"There are {len(names)} names on {grid.place(header.row)}, but {count} on "
                f"{grid.place(index)}. Give --separator or --header (0 for no names), or put "
                "quotes around names and numbers that contain the separator."
            )
        raise InputError(
            f"Unlike the rest, {grid.place(index)} has {count}, so its values "
            "may be shifted. Correct or delete that line; write NA for a missing value."
        )
    return names


def _spills(grid: Grid, index: int, width: int) -> bool:
    start = grid.starts[index]
    return bool(grid.filled[start + width : start + grid.widths[index]].any())


def _has_row_names(body: Body, rows: np.ndarray) -> bool:
    """Whether rows begin with a counter or a label that has no name, as R writes them."""
    if not body.grid.has(body.width - 1, rows).any():
        return False
    first = body.grid.column(0, rows)
    if 0 not in body.measured:
        return len(first.unique()) == len(rows) and not matches(first, r"[0-9].*").any()
    cells = first.to_pylist()
    return len(cells) > 2 and any(
        cells == [str(at + base) for at in range(len(cells))] for base in (0, 1)
    )


def _refuse_second_header(body: Body, names: list[str], rows: np.ndarray) -> None:
    named = [p for p in body.measured if names[p:] and not re.fullmatch(f"|{NUMBER}", names[p])]
    for position in named[:1]:
        again = flags(pc.equal(body.grid.column(position, rows), names[position]))
        if again.any():
            raise InputError(
                f"The column names come again on {body.grid.place(rows[again.argmax()])}. "
                "Delete that line if the rows below belong to the same table, or else move them "
                "to a file of their own."
            )


def _choose_columns(
    grid: Grid, names: list[str], rows: np.ndarray, named: bool
) -> tuple[dict[int, str], list[str]]:
    """The name of each column to keep, by position, and notes on the others."""
    chosen: dict[int, str] = {}
    notes = []
    for position, name in enumerate(names):
        if name:
            chosen[position] = name
            continue
        filled = grid.has(position, rows)
        if not filled.any():
            continue
        cells = grid.column(position, rows)
        if not named:
            chosen[position] = f"x{len(chosen)}"
        elif not chosen and matches(cells, "[0-9]+").all():
            notes.append("Skipped an unnamed first column of row numbers.")
        elif filled.mean() > 0.5:
            chosen[position] = f"Unnamed: {position}"
        elif position - 1 in chosen and (spilled := matches(cells, NUMBER)).any():
            raise InputError(
                f"On {grid.place(rows[spilled.argmax()])}, a number stands right of column "
                f"{chosen[position - 1]!r} under no name, so the row may be shifted. "
                "Move its values back, or give that column a name."
            )
        else:
            where = grid.place(rows[filled.argmax()])
            notes.append(f"Skipped the remarks in unnamed column {position + 1}, from {where}.")
    require(chosen, "No column has a name. Give --header, or --header 0 for no names.")
    return chosen, notes


def _skipped(grid: Grid, header: Header, rows: np.ndarray) -> list[str]:
    notes = []
    if header.row is None:
        notes.append("The file has no column names, so they are x0, x1 and so on.")
    unused = np.ones(len(grid), bool)
    unused[rows] = False
    unused[[] if header.row is None else header.row] = False
    if len(lines := grid.lines[unused]):
        unit = ("line" if grid.sheet is None else "row") + ("s" if len(lines) > 1 else "")
        where = listed(map(str, lines), 10)
        notes.append(f"Skipped {unit} {where}: titles, units, comments or totals.")
    return notes
