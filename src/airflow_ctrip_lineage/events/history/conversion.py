"""Turn the rows of one history into events, so that importing any of them again adds nothing."""

from __future__ import annotations

import re
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import groupby
from typing import NamedTuple

from airflow_ctrip_lineage.events.history.rows import history_rows
from airflow_ctrip_lineage.events.history.times import UnclearTimeError, date_order_of, read_time
from airflow_ctrip_lineage.events.query_events import query_event
from airflow_ctrip_lineage.extract.csv_rows import CsvError, Row, plain_heading
from airflow_ctrip_lineage.extract.sql import check_dialect
from airflow_ctrip_lineage.model.addresses import Address
from airflow_ctrip_lineage.model.moments import SECOND, format_moment

_OUTCOMES = {
    "succeeded": r"|(query)?finish(ed)?|succe\w+|completed?|done|ok|available|.*成功|已?完成",
    "failed": r"fail\w*|error|err|exception\w*|cancel+ed|killed|aborted|timed?out|.*(失败|取消)",
    "unfinished": r"running|queued|pending|planning|starting|finishing|submitted|started|"
    r"waiting\w*|dispatching|querystart|(运行|执行|排队)中",
}
_NO_DATA = re.compile(r"(?:use|set|reset|show|desc|describe)\b[^;]*;?\s*$", re.I)
_USE = re.compile(r"use\s+[`\"]?([\w.]+)[`\"]?\s*;?\s*$", re.I)
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\"", re.S)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_TRINO_ID = re.compile(r"\d{8}_\d{6}_\d{5}_\w{5}")
# What Hive runs its queries on.
_ENGINES = dict.fromkeys(("mr", "tez", "llap"), "hive")


class Defaults(NamedTuple):
    """What the command's options say of the rows that do not."""

    dialect: str = "hive"
    database: str = ""
    server: str = ""
    zone: tzinfo | None = None
    date_order: str | None = None


class _Query(NamedTuple):
    row: Row
    sql: str
    dialect: str
    started: int | None
    ended: int

    @property
    def time(self) -> int:
        return self.ended if self.started is None else self.started


class Imported(NamedTuple):
    line: int
    run_id: str
    event: bytes


@dataclass(slots=True)
class History:
    events: list[Imported] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    faults: list[CsvError] = field(default_factory=list)


def read_history(text: str, defaults: Defaults) -> History:
    """Raises ``UnreadableFileError`` if no row can be trusted."""
    history = History()
    rows = list(history_rows(text, history.faults.append))
    if rows and not any(_times(row) != ("", "") for row in rows):
        raise rows[0].error("no column gives a time; head one `start_time` or `end_time`")
    order = defaults.date_order or date_order_of(time for row in rows for time in _times(row))
    defaults, queries = defaults._replace(date_order=order), []
    for row in rows:
        try:
            if (outcome := _outcome(row)) == "succeeded":
                queries.append(_query(row, defaults))
            else:
                history.skipped[outcome] += 1
        except UnclearTimeError as error:
            raise row.error(str(error)) from None
        except ValueError as error:
            history.faults.append(row.error(str(error)))
    history.events = list(_events(queries, defaults, history.skipped))
    history.faults.sort(key=lambda fault: fault.line)
    return history


def _outcome(row: Row) -> str:
    state = plain_heading(row.cells["state"])
    if not state and row.cells["error"] not in ("", "0"):
        return "failed"
    for outcome, pattern in _OUTCOMES.items():
        if re.fullmatch(pattern, state):
            return outcome
    raise ValueError(f"the state {state[:40]!r} is not known; write FINISHED or FAILED")


def _times(row: Row) -> tuple[str, str]:
    """A spreadsheet may have the date in a column of its own."""
    date, times = row.cells["date"], (row.cells["start_time"], row.cells["end_time"])
    start, end = (f"{date} {time}".strip() if _TIME_OF_DAY.match(time) else time for time in times)
    return start or ("" if end else date), end


def _query(row: Row, defaults: Defaults) -> _Query:
    if not row.cells["sql"]:
        raise ValueError("it has no SQL")
    started, ended = (
        read_time(text, defaults.zone, defaults.date_order) if text else None
        for text in _times(row)
    )
    if (ended := ended or started) is None:
        raise ValueError("it has no time")
    engine = plain_heading(row.cells["engine"])
    dialect = check_dialect(_ENGINES.get(engine, engine)) if engine else defaults.dialect
    return _Query(row, _unescaped(row.cells["sql"]), dialect, started, max(ended, started or 0))


def _unescaped(sql: str) -> str:
    """`mysql -B` and Hive write a line break as two characters, which no SQL has outside quotes."""
    if "\n" in sql or not re.search(r"\\[nt]", _QUOTED.sub("", sql)):
        return sql
    return re.sub(r"\\([nrt\\])", lambda escape: _ESCAPES[escape[1]], sql)


def _events(queries: list[_Query], defaults: Defaults, skipped: Counter[str]) -> Iterator[Imported]:
    is_newest_first = bool(queries) and queries[0].time > queries[-1].time
    ordered = sorted(queries[:: -1 if is_newest_first else 1], key=lambda q: (q.ended, q.time))
    in_use: dict[str, str] = {}
    ids: dict[str, list[str]] = {}
    # Times are often whole seconds, and a DROP must stay before the CREATE that follows it.
    for ended, tied in groupby(ordered, lambda query: query.ended):
        for place, query in enumerate(tied):
            session = query.row.cells["session"]
            if session and (use := _USE.match(query.sql)):
                in_use[session] = use[1]
            if _NO_DATA.match(query.sql):
                skipped["no_data"] += 1
                continue
            fields = _facet(query, defaults.server, in_use.get(session) or defaults.database)
            run_id = _run_id(query, defaults.server, ids)
            event = query_event(run_id, ended + place, query.dialect, query.sql, fields)
            yield Imported(query.row.line, run_id, event)


def _run_id(query: _Query, server: str, ids: dict[str, list[str]]) -> str:
    """Not from the row's id, which may be its number, and which another export may lack."""
    cells, authority = query.row.cells, Address.parse(server).authority
    if authority and query.dialect == "trino" and _TRINO_ID.fullmatch(cells["query_id"]):
        return f"{authority}/{cells['query_id']}"  # as that of Trino's own event
    what = ascii([authority, cells["user"], query.time // SECOND, query.sql.split()])
    same = ids.setdefault(what, [])
    if cells["query_id"] not in same:
        same.append(cells["query_id"])
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{what} {same.index(cells['query_id'])}"))


def _facet(query: _Query, server: str, database: str) -> dict[str, object]:
    cells, address = query.row.cells, Address.parse(server)
    return {
        "sessionId": cells["session"],
        "user": cells["user"],
        "source": cells["source"],
        "startTime": None if query.started is None else format_moment(query.started),
        "namespace": f"{address.scheme}://{address.authority}" if address.host else None,
        "database": _database(query, database or address.path.replace("/", ".")),
        "context": {"clientInfo": cells["client_info"]},
    }


def _database(query: _Query, default: str) -> str:
    catalog, database, schema = (query.row.cells[key] for key in ("catalog", "database", "schema"))
    if query.dialect in ("presto", "trino"):
        outer, _, inner = default.rpartition(".")
        return f"{catalog or outer or 'hive'}.{schema or database or inner or 'default'}"
    if query.dialect == "postgres":
        outer, _, inner = default.partition(".")
        return f"{database or outer}.{schema or inner or 'public'}".lstrip(".")
    return ".".join(dict.fromkeys(filter(None, (database, schema)))) or default
