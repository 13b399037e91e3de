"""``status`` and ``dead-letters``."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from airflow_ctrip_lineage.cli.actions.status import status_of
from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.output import Line, aligned, note, print_json, print_lines
from airflow_ctrip_lineage.cli.session import open_session
from airflow_ctrip_lineage.cli.views.tree import job_label
from airflow_ctrip_lineage.insights import health
from airflow_ctrip_lineage.model.wording import short_time


def status(arguments: Namespace) -> int:
    with open_session() as session:
        session.catch_up()
        report = status_of(session, arguments.limit)
    if arguments.format == "json":
        print_json(report)
    else:
        print_lines(_status_lines(report))
    return int(any(report[key] for key in ("dead_letters", "problems", "warnings")))


def dead_letters(arguments: Namespace) -> int:
    with open_session() as session:
        session.catch_up()
        if arguments.discard or arguments.replay:
            with session.writer() as writer:
                if unknown := writer.discard_dead_letters(arguments.discard or ()):
                    raise UsageError(f"no dead letter has the id {unknown[0]}")
                if arguments.replay:
                    writer.replay_dead_letters()
        letters = health.dead_letters(session.store, None if arguments.format == "json" else 0)
    if arguments.format == "json":
        print_json({"dead_letters": letters})
    elif letters:
        rows = [[d["id"], short_time(d["time"]), d["source"], d["reason"]] for d in letters]
        print_lines(aligned(rows, ""))
    else:
        note("There are no dead letters.")
    return int(bool(letters))


def _kafka_text(topic: str, lag: int | None) -> str:
    return f"{topic}, lag {'unknown' if lag is None else format(lag, ',')}"


def _status_lines(report: dict[str, Any]) -> Iterator[Line]:
    listed = "  (`ctrip-lineage dead-letters` lists them)" if report["dead_letters"] else ""
    facts = {
        "Store": report["store"],
        "Spool": report["spool"],
        "Kafka": report["kafka"] and _kafka_text(**report["kafka"]),
        "Runs": f"{report['runs']:,}",
        "Backlog": f"{report['backlog']:,}",
        "To forward": report["unforwarded"] and f"{report['unforwarded']:,}",
        "Dead letters": f"{report['dead_letters']:,}{listed}",
        "Problems": f"{report['problems']:,}",
    }
    yield from aligned([[(label, "bold"), value] for label, value in facts.items() if value], "")
    for problem in report["problem_list"]:
        line = f", line {problem['line']}" if problem["line"] else ""
        yield ["  ", (job_label(problem["job"]), "magenta"), f"{line}: {problem['message']}"]
    if unlisted := report["problems"] - len(report["problem_list"]):
        yield [(f"  and {unlisted:,} more; raise --limit to see them", "dim")]
    for warning in report["warnings"]:
        yield [(f"Warning: {warning}", "yellow")]
