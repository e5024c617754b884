"""Changes to a table that only other engines, or none, would make."""

import json
from pathlib import Path

from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

DAY_MS = 86_400_000


def local(location):
    return Path(location.removeprefix("file://"))


def read_metadata(table):
    return json.loads(local(table.metadata_location).read_text())


def edit_metadata(table, edit):
    """In place, with no commit."""
    metadata = read_metadata(table)
    edit(metadata)
    local(table.metadata_location).write_text(json.dumps(metadata))


def shift_times(table, days, since=0):
    """Moves each of the table's times that is not before `since`, in milliseconds."""

    def shift(metadata):
        dated = [*metadata["snapshots"], *metadata["snapshot-log"], *metadata["metadata-log"]]
        for entry in dated:
            entry["timestamp-ms"] += days * DAY_MS if entry["timestamp-ms"] >= since else 0
        metadata["last-updated-ms"] += days * DAY_MS

    edit_metadata(table, shift)


def data_file(path, rows, partition=(), form=FileFormat.PARQUET):
    """The file as it is, with no metrics and no name mapping."""
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=str(path),
        file_format=form,
        partition=Record(*partition),
        record_count=rows,
        file_size_in_bytes=Path(path).stat().st_size,
    )


def add_files(table, files):
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for file in files:
            file.spec_id = table.spec().spec_id
            append.append_data_file(file)


def add_file(table, *args, **options):
    add_files(table, [data_file(*args, **options)])


def remove_files(table, files):
    with table.transaction() as change, change.update_snapshot().overwrite() as overwrite:
        for file in files:
            overwrite.delete_data_file(file)


def remove_file(table, path):
    [file] = [task.file for task in table.scan().plan_files() if task.file.file_path == str(path)]
    remove_files(table, [file])
