"""Reports of every released format version open whole, with every value that they had.

Beside each tests/golden/NAME.wgr is NAME.json, written once by the release that wrote the report and never changed:
    python3 tests/cli/test_golden.py tests/golden/NAME.wgr
"""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

GOLDEN = Path(__file__).parents[1] / "golden"


def digest(rows):
    lines = sorted(json.dumps(list(row.values())) for row in rows)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def describe(query, table, columns):
    quoted = ", ".join(f'"{column}"' for column in columns.split())
    rows = query(f"select {quoted} from {table}")
    return {"columns": columns, "rows": len(rows), "sha256": digest(rows)}


def test_every_format_version_opens_whole(warpglass):
    reports = sorted(GOLDEN.glob("*.wgr"))
    assert reports
    for path in reports:
        report = warpglass.report(path)
        expected = json.loads(path.with_suffix(".json").read_text())
        found = {table: describe(report.query, table, facts["columns"]) for table, facts in expected.items()}
        assert found == expected, path.name
        assert not [row for row in report.stats("all")["warnings"] if row["incomplete"]], path.name


def write_expectations(path):
    def query(sql):
        command = [GOLDEN.parents[1] / "build/bin/warpglass", "query", path, sql, "--format", "json"]
        return json.loads(subprocess.check_output(command))

    tables = {}
    for table in (row["name"] for row in query("select name from sqlite_master where type = 'table' order by 1")):
        columns = " ".join(row["name"] for row in query(f"select name from pragma_table_info('{table}')"))
        tables[table] = describe(query, table, columns)
    path.with_suffix(".json").write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    write_expectations(Path(sys.argv[1]))
