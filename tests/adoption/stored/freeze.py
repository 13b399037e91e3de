"""Keep a store as this version writes it, for later versions to open.

Usage: python -m tests.adoption.stored.freeze

It adds the folder `VERSION-REVISION`. A folder that exists is never changed: if a later version
cannot read it, that version needs a migration.
"""

import io
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from airflow_ctrip_lineage import __version__
from airflow_ctrip_lineage.cli.main import main
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.sql.tables import REVISION
from tests.adoption.stored import sample
from tests.warehouse import day

FOLDER = Path(__file__).parent
OF_THIS_VERSION = FOLDER / f"{__version__}-{REVISION}"
_OF_THE_HOST = ("store", "spool")


def stopped_clock(moment):
    return patch("time.time_ns", lambda: moment * 1000)


def at_its_time(kept):
    return stopped_clock(json.loads((kept / "answers.json").read_bytes())["now"])


def run(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*map(str, arguments), "--format", "json"]) in (0, 1), arguments
    return {k: v for k, v in json.loads(output.getvalue()).items() if k not in _OF_THE_HOST}


def freeze(target):
    if target.exists():
        raise FileExistsError(f"{target.name} is kept as it is; raise the version to add another")
    now = day(19.5)
    with TemporaryDirectory() as name, stopped_clock(now):
        home, made = Path(name), Path(name, "made")
        (made / "spool").mkdir(parents=True)
        database = home / "ctrip_lineage/lineage.db"
        environment = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")}
        user = {"AIRFLOW_HOME": name, "LOGNAME": "steward"}
        with patch.dict(os.environ, environment | user, clear=True):
            with closing(open_store(f"sqlite:///{database}")) as store:
                sample.fill(store, run)
            run("export", made / "export.jsonl")
            with closing(sqlite3.connect(database)) as connection:
                dump = "".join(f"{line}\n" for line in connection.iterdump())
            answers = [{"question": one, "answer": run(*one)} for one in sample.questions()]
        (made / "sqlite.sql").write_text(dump, "utf-8")
        text = json.dumps({"now": now, "answers": answers}, ensure_ascii=False, indent=1)
        (made / "answers.json").write_text(f"{text}\n", "utf-8")
        for number, event in enumerate(sample.spooled()):
            (made / f"spool/{now * 1000 + number:020d}-{number:016x}.json").write_bytes(event)
        shutil.copytree(made, target)


if __name__ == "__main__":
    try:
        freeze(OF_THIS_VERSION)
    except FileExistsError as error:
        sys.exit(str(error))
