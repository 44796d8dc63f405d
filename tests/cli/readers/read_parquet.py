"""Prints every table of a Parquet export as pyarrow reads it; or with a name and a time, that table's later rows."""

import json
import sys
from pathlib import Path

import pyarrow.parquet

export, *selection = sys.argv[1:]
if selection:
    name, time = selection
    columns = ["id", "start_ns", "name", "range"]
    tables = {
        name: pyarrow.parquet.read_table(Path(export, name), columns=columns, filters=[("start_ns", ">=", int(time))])
    }
else:
    tables = {folder.name: pyarrow.parquet.read_table(folder) for folder in Path(export).iterdir()}
for table in tables.values():
    table.validate(full=True)
print(json.dumps({name: {"columns": table.column_names, "rows": table.to_pylist()} for name, table in tables.items()}))
