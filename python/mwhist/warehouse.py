"""The program's commands as methods. docs/python.md is their manual."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, TypeAlias, overload

from mwhist.program import DEFAULT_PROGRAM, MwhistError
from mwhist.run import ProgressLine, run

if TYPE_CHECKING:
    import pyarrow as pa
    from pyiceberg.table import Table

Place: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = Place | float | date
Option: TypeAlias = Value | Iterable[Value] | None
Result: TypeAlias = dict[str, Any]


def as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    return as_place(text) if text.startswith("~/") else text


def as_place(place: Place) -> str:
    """Does what a shell would have done to `~`."""
    return os.path.expanduser(place)  # noqa: PTH111, as a Path would spoil the // of a URL


def as_flags(options: Mapping[str, Option]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if name == "page" and value:  # A title may start like a path.
            flags.append(f"{flag}={value}")
        elif value is True:
            flags.append(flag)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            items = [f"{flag}={as_text(item)}" for item in value]
            if not items:
                raise ValueError(f"{name} is empty; give it a value, or None to leave it out")
            flags += items
        elif value is not None and value is not False:
            flags.append(f"{flag}={as_text(value)}")
    return flags


@dataclass(frozen=True)
class Warehouse:
    """Made by `mwhist.open`. Each method runs the command of its name.

    A keyword is that command's option: `per_wiki=True` is --per-wiki, `from_="2026"` is --from
    2026, and a list repeats its option. A failure raises MwhistError with the program's message.
    """

    options: Mapping[str, Option]
    program: str = DEFAULT_PROGRAM
    progress: bool | None = None

    @overload
    def sql(self, query: str, *, batch_size: None = None, **options: Option) -> pa.Table: ...
    @overload
    def sql(self, query: str, *, batch_size: int, **options: Option) -> pa.RecordBatchReader: ...
    def sql(
        self, query: str, *, batch_size: int | None = None, **options: Option
    ) -> pa.Table | pa.RecordBatchReader:
        """Runs DuckDB's SQL on `history` and its views. `at` names an earlier version.

        With `batch_size`, the rows wait on disk, and come in batches of at most that many.
        """
        return _rows(self._run("sql", [], {**options, "format": "parquet"}, query), batch_size)

    @overload
    def metric(self, name: str, *, batch_size: None = None, **options: Option) -> pa.Table: ...
    @overload
    def metric(self, name: str, *, batch_size: int, **options: Option) -> pa.RecordBatchReader: ...
    def metric(
        self, name: str, *, batch_size: int | None = None, **options: Option
    ) -> pa.Table | pa.RecordBatchReader:
        """Computes a standard metric, such as `metric("edits", wiki="dewiki", from_="2026")`.

        It also takes `to`, `by`, `per_wiki`, `namespace`, `tag`, `editor_type`, `top` and `at`.
        """
        return _rows(self._run("metric", [name], {**options, "format": "parquet"}), batch_size)

    def metrics(self) -> dict[str, str]:
        """What each metric counts, by its name."""
        return dict(self.run("metric")["metrics"])

    def sync(self, url: str | None = None, **options: Option) -> Result:
        """Reads what has changed on the wiki at `url`, or on Wikimedia's `wiki`."""
        return _result(self._run("sync", [url] if url else [], {**options, "json": True}))

    def ingest(self, *paths: Place, **options: Option) -> Result:
        """Adds the events in those files and folders, as of `day`, or `from_` and `to`."""
        return _result(self._run("ingest", map(as_place, paths), {**options, "json": True}))

    def reconcile(self, *paths: Place, **options: Option) -> Result:
        """Makes the monthly `snapshot` in those paths, or an XML dump, the baseline."""
        return _result(self._run("reconcile", map(as_place, paths), {**options, "json": True}))

    def status(self, **options: Option) -> Result:
        """The baselines, the complete days and the table's size."""
        return _result(self._run("status", [], {**options, "json": True}))

    def export(self, file: Place, **options: Option) -> Result:
        """Writes rows without hidden values, in the format that the file's name ends in."""
        return _result(self._run("export", [as_place(file)], {**options, "json": True}))

    def report(self, file: Place = "report.html", **options: Option) -> Result:
        """Writes one web page on the wiki's editors, edits and pages."""
        return _result(self._run("report", [as_place(file)], {**options, "json": True}))

    def relocate(self, **options: Option) -> Result:
        """Makes a moved or copied warehouse writable, or copies it `to` another place."""
        return _result(self._run("relocate", [], {**options, "json": True}))

    def run(self, command: str, *arguments: Value, **options: Option) -> Any:
        """Any other command, such as `run("demo")` or `run("tag", "paper")`."""
        return _result(self._run(command, map(as_text, arguments), {**options, "json": True}))

    def iceberg_table(self, properties: Mapping[str, str] | None = None) -> Table:
        """The table as it is now, for PyIceberg and Polars to read. It has the hidden values.

        `properties` are those of PyIceberg's FileIO, such as `s3.endpoint`.
        """
        try:
            from pyiceberg.table import StaticTable
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("this needs PyIceberg: pip install pyiceberg") from error
        status = self.status()
        if status["moved_from"]:
            raise MwhistError(
                f"PyIceberg would read the files in {status['moved_from']}, from where this "
                "warehouse was moved or copied; call relocate() first",
                1,
            )
        return StaticTable.from_metadata(status["metadata_location"], dict(properties or {}))

    def _run(
        self, command: str, arguments: Iterable[str], options: Mapping[str, Option], stdin: str = ""
    ) -> IO[bytes]:
        words = [self.program, command, "--log-json", *as_flags({**self.options, **options})]
        if values := list(arguments):
            words += ["--", *values]
        output = TemporaryFile()  # noqa: SIM115, as the caller closes it
        try:
            run(words, stdin, output, ProgressLine(command, self.progress))
        except BaseException:
            output.close()
            raise
        return output


def _result(output: IO[bytes]) -> Result:
    with output:
        output.seek(0)
        result: Result = json.load(output)
    return result


def _rows(output: IO[bytes], batch_size: int | None) -> pa.Table | pa.RecordBatchReader:
    # Arrow is slow to import, and the `mwhist` command passes through this package.
    from mwhist import arrow

    if batch_size is None:
        return arrow.read_table(output)
    return arrow.read_batches(output, batch_size)


def open(
    warehouse: Place | None = None,
    *,
    program: Place = DEFAULT_PROGRAM,
    progress: bool | None = None,
    **options: Option,
) -> Warehouse:
    """Opens a folder, or an address on S3 or HDFS. The first `sync` or `reconcile` creates it.

    `options` are those of every command, such as `catalog`, `table` or `memory_limit`. Progress
    shows in a notebook and on a terminal, unless `progress` says otherwise.
    """
    if warehouse is not None:
        place = as_place(warehouse)
        options["warehouse"] = place if ":/" in place else Path(place).absolute()
    return Warehouse(options, as_place(program), progress)
