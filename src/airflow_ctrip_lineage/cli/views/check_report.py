"""The result of ``check`` as text, and as Markdown for a pull request."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from airflow_ctrip_lineage.cli.output import Line
from airflow_ctrip_lineage.events.scan import DAG_FILE_PREFIX, FILE_PREFIX, stored_path
from airflow_ctrip_lineage.insights.reports import label
from airflow_ctrip_lineage.model.usage import REPORT_JOB
from airflow_ctrip_lineage.model.wording import counted, some_of

Json = Mapping[str, Any]

_LISTED = 20
_PLAIN_WORD = re.compile(r"[A-Za-z]+(?:'s)?[,;]?|\d+,?")
_UNCHECKED = "Could not be checked"


def text_lines(result: Json) -> Iterator[Line]:
    for finding in result["findings"]:
        yield [(finding["message"], "bold red")]
        if finding["cause"]:
            yield ["  Changed in  ", _place(finding["cause"])]
        for remark in finding["broken"]:
            yield ["  Breaks      ", (_place(remark), "bold"), f": {remark['message']}"]
        for title, names in _downstream(finding):
            yield [f"  {title:<12}", (_some(names, str), "cyan")]
        yield from ([(f"      {line}", "green")] for line in (finding["fix"] or "").splitlines())
        yield []
    if result["unchecked"]:
        yield [(_UNCHECKED, "bold yellow")]
        for remark in result["unchecked"]:
            yield ["  ", (_place(remark), "bold"), f": {remark['message']}"]
        yield []
    yield [(_verdict(result), "bold")]
    yield from ([(line, "dim")] for line in _limits(result, str))


def markdown_lines(result: Json) -> Iterator[Line]:
    """Users' text goes only into code spans, where no markup, link or @mention takes effect."""
    lines = ["### Lineage check", "", _verdict(result), ""]
    for finding in result["findings"]:
        lines += [f"#### {_prose(finding['message'])}", ""]
        if finding["cause"]:
            lines.append(f"- Changed in {_code(_place(finding['cause']))}")
        lines += [f"- Breaks {_remark(remark)}" for remark in finding["broken"]]
        lines += [f"- {title}: {_some(names, _code)}" for title, names in _downstream(finding)]
        if fix := finding["fix"]:
            fence = "``" + _longer_than_any_in(fix)
            lines += ["", f"{fence}python", *fix.splitlines(), fence]
        lines.append("")
    if result["unchecked"]:
        lines += [f"#### {_UNCHECKED}", "", *(f"- {_remark(r)}" for r in result["unchecked"]), ""]
    for line in _limits(result, _code):
        lines += [line, ""]
    return ([line] for line in lines[:-1])


def _verdict(result: Json) -> str:
    findings, unchecked = len(result["findings"]), len(result["unchecked"])
    verdict = counted(findings, "finding") if findings else "No findings"
    if unchecked:
        verdict += f"{',' if findings else ', but'} {unchecked:,} could not be checked"
    base = f"commit {result['base'][:12]}" if result["base"] else "the store"
    changes = f"{len(result['changed']):,} new or edited, {len(result['removed']):,} removed"
    return f"{verdict}. Compared {counted(result['jobs'], 'job')} with {base}: {changes}."


def _limits(result: Json, quoted: Callable[[str], str]) -> Iterator[str]:
    if spots := [_job(remark["job"]) for remark in result["blind_spots"]]:
        yield f"Not wholly understood, so not wholly checked: {_some(spots, quoted)}"
    if not result["dags_read"]:
        yield f"DAG files and dependencies are checked only with {quoted('--dags')}."


def _downstream(finding: Json) -> Iterator[tuple[str, list[str]]]:
    if "path" in finding:
        yield "By way of", [finding["path"]]
    whole = tuple(f"{table}." for table in finding["tables"])
    columns = [column for column in finding["columns"] if not column.startswith(whole)]
    if names := [*columns, *(f"{prefix}*" for prefix in whole)]:
        yield "Reaches", names
    direct = {remark["job"] for remark in finding["broken"]}
    others = (job for job in finding["jobs"] if not job.startswith(REPORT_JOB))
    if jobs := [_job(job) for job in others if job not in direct]:
        yield "Also hits", jobs
    if finding["reports"]:
        yield "Reports", list(map(label, finding["reports"]))


def _job(name: str) -> str:
    return name.removeprefix(DAG_FILE_PREFIX).removeprefix(FILE_PREFIX)


def _place(remark: Json) -> str:
    return _job(remark["job"]) + (f":{remark['line']}" if remark.get("line") else "")


def _remark(remark: Json) -> str:
    return f"{_code(_place(remark))}: {_prose(remark['message'])}"


def _some(names: Sequence[str], quoted: Callable[[str], str]) -> str:
    return some_of(list(map(quoted, names)), _LISTED)


def _prose(text: str) -> str:
    runs = groupby(text.split(), lambda word: bool(_PLAIN_WORD.fullmatch(word)))
    return " ".join((str if plain else _code_in_prose)(" ".join(words)) for plain, words in runs)


def _code_in_prose(text: str) -> str:
    name = text.removesuffix(",") or text
    return _code(name) + text.removeprefix(name)


def _code(text: str) -> str:
    text = " ".join(text.split())
    fence, space = _longer_than_any_in(text), " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}"


def _longer_than_any_in(text: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def with_short_paths(value: Any) -> Any:
    """Relative to the working folder, so that a report reads the same on every machine."""
    if isinstance(value, dict):
        return {
            key: item if key == "fix" else with_short_paths(item) for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(with_short_paths, value))
    if not isinstance(value, str):
        return value
    here = os.path.join(stored_path("."), "")  # noqa: PTH118
    for before in ("", FILE_PREFIX, DAG_FILE_PREFIX, "The file "):
        if here != "/" and value.startswith(before + here):
            return before + value.removeprefix(before + here)
    return value
