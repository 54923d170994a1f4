"""Parquet. A label is the field's metadata `label`, as other tools write it; our other attributes lie beside it."""

import re
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import cast

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from clinic.datasets.content import content_of, parsing, within_limit
from clinic.datasets.dataset import Dataset, Rows, pick
from clinic.datasets.frames import storable, variable_of
from clinic.datasets.losses import columns_of, meant
from clinic.datasets.sas_formats import numeric_type, one_spelling
from clinic.datasets.values import TEMPORAL, special_missing
from clinic.datasets.variable import Type, Variable
from clinic.threads import in_threads

CACHE_BYTES = 768 << 20  # for all open files together
_THREADED_ROWS = 100_000
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # pandas's row numbers


class _Cache:
    """The decoded columns that were used last."""

    def __init__(self) -> None:
        self._columns: OrderedDict[object, pa.Array] = OrderedDict()
        self._size = 0
        self._lock = threading.RLock()  # a finaliser may call `drop` at any point

    def get(self, key: object) -> pa.Array | None:
        with self._lock:
            if key in self._columns:
                self._columns.move_to_end(key)
            return self._columns.get(key)

    def put(self, key: object, column: pa.Array) -> None:
        with self._lock:
            self._columns[key] = column
            self._size += column.get_total_buffer_size()
            while self._size > CACHE_BYTES and len(self._columns) > 2:  # a pair in use stays, however large
                self._size -= self._columns.popitem(last=False)[1].get_total_buffer_size()

    def drop(self, keys: Sequence[object]) -> None:
        with self._lock:
            for key in keys:
                if key in self._columns:
                    self._size -= self._columns.pop(key).get_total_buffer_size()


_cache = _Cache()


class ParquetSource:
    def __init__(self, path: Path, content: pa.Buffer, metadata: pq.FileMetaData, columns: list[int]) -> None:
        self._path, self._content, self._metadata, self._columns = path, content, metadata, columns
        self._locks = [threading.Lock() for _ in columns]  # each is also its column's key in the cache
        self._thread = threading.local()
        weakref.finalize(self, _cache.drop, self._locks)

    def read(self, columns: Sequence[int], rows: Rows) -> list[pa.Array | pa.ChunkedArray]:
        if self._metadata.num_rows < _THREADED_ROWS:
            return [pick(self._column(column), rows) for column in columns]
        return in_threads(lambda column: pick(self._column(column), rows), columns)

    def _column(self, column: int) -> pa.Array:
        with (lock := self._locks[column]):
            decoded = _cache.get(lock)
            if decoded is None:
                with parsing(self._path, OSError):
                    decoded = self._decode(self._columns[column])
                _cache.put(lock, decoded)
            return decoded

    def _decode(self, index: int) -> pa.Array:
        column = storable(self._reader().read_column(index))
        if column.type in (pa.string(), pa.string_view()):
            column = column.cast(pa.large_string())
        column.validate(full=True)  # Arrow takes the file's word that its text is UTF-8
        if len(column) != self._metadata.num_rows:
            raise ValueError("its columns differ in length")
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    def _reader(self) -> pq.ParquetReader:
        """One for each thread, since they cannot be shared."""
        if not hasattr(self._thread, "file"):
            self._thread.file = pq.ParquetFile(
                self._content, metadata=self._metadata, read_dictionary=self._coded, page_checksum_verification=True
            )
        return self._thread.file.reader

    @cached_property
    def _coded(self) -> list[int]:
        """The text columns that the file stores as a dictionary."""
        schema = self._metadata.schema
        texts = [index for index in self._columns if schema.column(index).physical_type == "BYTE_ARRAY"]
        if not (texts and self._metadata.num_rows and (group := self._metadata.row_group(0)).num_rows):
            return []
        # Damaged metadata raises an error when a row is read, but ends the process when it is asked for directly.
        next(pq.ParquetFile(self._content, metadata=self._metadata).reader.iter_batches(1, [0], texts, False), None)
        return [index for index in texts if group.column(index).has_dictionary_page]


def read_parquet(path: Path, encoding: str | None) -> Dataset:
    content = pa.py_buffer(content_of(path))
    with parsing(path, OSError):
        file = pq.ParquetFile(content)
        schema, metadata = file.schema_arrow, file.metadata
    columns = [index for index, name in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(name)]
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    within_limit(path, max(sum(group.total_byte_size for group in groups), metadata.num_rows * max(len(columns), 8)))
    if metadata.num_rows != sum(group.num_rows for group in groups):
        raise ValueError("its row counts disagree")
    said = _said(schema.metadata)
    return Dataset(
        path.stem.upper(),
        [_variable(schema.field(index)) for index in columns],
        metadata.num_rows,
        ParquetSource(path, content, metadata, columns),
        label=said.get("label"),
        keys=said.get("clinic:keys", "").split("\t") if "clinic:keys" in said else [],
        created=datetime.fromisoformat(said["clinic:created"]) if "clinic:created" in said else None,
    )


def _said(metadata: dict[bytes, bytes] | None) -> dict[str, str]:
    pairs = (
        (key.decode("latin-1"), value.decode(errors="replace").rstrip()) for key, value in (metadata or {}).items()
    )
    return {key: value for key, value in pairs if value}


def _variable(field: pa.Field) -> Variable:
    variable, said = variable_of(field), _said(field.metadata)
    format = one_spelling(said.get("format"))
    if variable.type == "float":  # dates that stayed SAS numbers
        variable.type = cast(Type, said["clinic:type"]) if said.get("clinic:type") in TEMPORAL else numeric_type(format)
    length = int(said["length"]) if said.get("length", "").isdecimal() else None
    return replace(variable, length=length or None, format=format, informat=one_spelling(said.get("informat")))


def write_parquet(dataset: Dataset, path: Path) -> None:
    fields, columns, coded = [], [], []
    for variable, stored in columns_of(dataset):
        columns.append(meant(variable, stored).to_arrow())
        said = {name: getattr(variable, name) for name in ("label", "length", "format", "informat")}
        fields.append(
            pa.field(variable.name, columns[-1].type, metadata=_metadata(said | {"clinic:type": variable.type}))
        )
        if special_missing(stored) is None:  # to a dictionary, all NaN are one
            coded.append(variable.name)
    said = {"label": dataset.label, "clinic:keys": "\t".join(dataset.keys), "clinic:created": dataset.created}
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields, _metadata(said)))
    with path.open("wb") as file:
        pq.write_table(table, file, use_dictionary=coded, write_page_checksum=True)


def _metadata(said: dict[str, object]) -> dict[str, str]:
    return {key: str(value) for key, value in said.items() if value}
