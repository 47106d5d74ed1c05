"""Catchment series as a long table: a row for each day and area, a column for each level."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import xarray as xr
from numpy.typing import NDArray

from nordrain.formats.contents import round_significant
from nordrain.formats.csv import on_first_row, text_cell
from nordrain.formats.table import labels


def write_parquet(path: Path, blocks: Iterable[xr.Dataset], count: int) -> None:
    with ExitStack() as stack:
        writer = None
        for block in blocks:
            columns = _keys(block, str) | {name: pa.array(each) for name, each in _fields(block)}
            columns["date"] = columns["date"].cast(pa.date32())
            for name in ("period_start", "period_end"):
                columns[name] = columns[name].cast(pa.timestamp("ms", "UTC"))
            columns["warnings"] = _on_first_area(block, block["warnings"].values.tolist())
            table = pa.table(columns, metadata={k: str(v) for k, v in block.attrs.items()})
            writer = writer or stack.enter_context(
                pq.ParquetWriter(path, table.schema, compression="zstd")
            )
            writer.write_table(table)


def write_csv(path: Path, blocks: Iterable[xr.Dataset], count: int) -> None:
    """As the CSV of one day: fit for a spreadsheet, and with four significant digits."""
    with path.open("wb") as file:
        for block in blocks:
            is_first = not file.tell()
            columns = _keys(block, text_cell)
            for name, values in _fields(block):
                columns[name] = pa.array(round_significant(values), from_pandas=True)
            rows = len(columns["date"])
            columns["model"] = pa.repeat(text_cell(block.attrs["model"]), rows)
            credits = on_first_row(block.attrs["credits"].splitlines(), rows + 1)
            columns["credits"] = credits[:-1] if is_first else credits[1:]
            days = [text.splitlines() for text in block["warnings"].values.tolist()]
            if is_first:
                days[0] += block.attrs["warnings"].splitlines()
                file.write(codecs.BOM_UTF8 + ",".join([*columns, "warnings"]).encode() + b"\n")
            cells = [on_first_row(lines, 1)[0].as_py() for lines in days]
            columns["warnings"] = _on_first_area(block, cells)
            pa.csv.write_csv(pa.table(columns), file, pa.csv.WriteOptions(include_header=False))


def _keys(block: xr.Dataset, as_text: Callable[[str], str | None]) -> dict[str, pa.Array]:
    day, area = np.indices((block.sizes["time"], block.sizes["area"])).reshape(2, -1)
    ends = block["time"].values.astype(np.int64).astype("datetime64[h]")
    periods = labels(xr.Dataset(coords={"time": ends.astype("datetime64[s]")}))
    ids = [as_text(id) or None for id in block["id"].values.tolist()]
    return {name: pa.array(texts[day], pa.string()) for name, texts in periods.items()} | {
        "area": pa.array(area),
        "id": pa.array(ids, pa.string()).take(area),
        "area_km2": pa.array(block["area_km2"].values.round(6)[area]),
        "gauge_count": pa.array(block["gauge_count"].values[day]),
    }


def _fields(block: xr.Dataset) -> Iterator[tuple[str, NDArray[np.float32]]]:
    for name, variable in sorted(block.items(), key=lambda item: _rank(str(item[0]), item[1])):
        if variable.dims[-2:] != ("area", "time"):
            continue
        values = variable.transpose(..., "time", "area").values
        if variable.ndim == 2:
            yield str(name), values.ravel()
            continue
        levels = block[str(variable.dims[0]).removesuffix("_index")].values.tolist()
        for level, layer in zip(levels, values, strict=True):
            yield f"{name}_{str(level).removesuffix('.0')}", layer.ravel()


def _rank(name: str, variable: xr.DataArray) -> tuple[bool, bool, int, str]:
    """The day comes before the sums, and the many members go last."""
    return name.endswith("members_mm"), name.startswith("sum_"), variable.ndim, name


def _on_first_area(block: xr.Dataset, by_day: list[str | None]) -> pa.Array:
    cells = np.full((block.sizes["time"], block.sizes["area"]), None)
    cells[:, 0] = [text or None for text in by_day]
    return pa.array(cells.ravel(), pa.string())
