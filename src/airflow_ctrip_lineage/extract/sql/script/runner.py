"""Run a script statement by statement, so that a bad one costs only itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from airflow_ctrip_lineage.extract.deep_nesting import room_for_deep_nesting
from airflow_ctrip_lineage.extract.encodings import with_plain_line_ends
from airflow_ctrip_lineage.extract.sql.dialects import Rules
from airflow_ctrip_lineage.extract.sql.errors import StatementError
from airflow_ctrip_lineage.extract.sql.query.catalog import Catalog
from airflow_ctrip_lineage.extract.sql.query.queries import resolve
from airflow_ctrip_lineage.extract.sql.query.scope import Context
from airflow_ctrip_lineage.extract.sql.query.shapes import ShapeLookup
from airflow_ctrip_lineage.extract.sql.script.dispatch import run_statement
from airflow_ctrip_lineage.extract.sql.script.effect import net_effect
from airflow_ctrip_lineage.extract.sql.script.failures import doubt_targets
from airflow_ctrip_lineage.extract.sql.script.session import Session
from airflow_ctrip_lineage.extract.sql.script.transactions import Transactions
from airflow_ctrip_lineage.extract.sql.syntax.statement import parsing_for
from airflow_ctrip_lineage.extract.sql.text.identifier_clause import without_identifier_clauses
from airflow_ctrip_lineage.extract.sql.text.nesting import TOO_DEEP
from airflow_ctrip_lineage.extract.sql.text.splitting import Splitter
from airflow_ctrip_lineage.extract.sql.text.variables import Variables
from airflow_ctrip_lineage.model.collector import fewer_collections
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB, is_larger
from airflow_ctrip_lineage.model.lineage import Analysis, Problem

Include = Callable[[str], str | None]
_Answer = TypeVar("_Answer")

_INCLUDE = re.compile(r"(?:source|!run|\\ir?|\\\.|\.read)\s+(\S.*)", re.I | re.S)
_MAX_INCLUDE_DEPTH = 16
_TOO_LARGE = f"the script is larger than {MAX_SCRIPT_BYTES // MIB} MiB"


class _CallbackError(BaseException):
    """Carries the caller's own exception past the handler for bad statements."""


def _guarded(callback: Callable[[str], _Answer]) -> Callable[[str], _Answer]:
    answers: dict[str, _Answer] = {}

    def call(name: str) -> _Answer:
        if name not in answers:
            try:
                answers[name] = callback(name)
            except RecursionError:
                raise
            except Exception as error:
                raise _CallbackError(error) from None
        return answers[name]

    return call


def run_script(
    sql: str,
    rules: Rules,
    default_database: str,
    lookup: ShapeLookup,
    variables: Mapping[str, object] | None,
    include: Include | None,
    with_calls: bool = False,
    result: str = "",
) -> Analysis:
    """``with_calls`` also finds the functions that each source passes through."""
    if is_larger(sql, MAX_SCRIPT_BYTES):
        return Analysis(problems=(Problem(1, _TOO_LARGE),))
    lookup, include = _guarded(lookup), include and _guarded(include)

    def run(transactions: Transactions) -> Session:
        context = Context(
            rules, Catalog(rules, default_database, lookup), parsing_for(rules), resolve
        )
        context.calls = {} if with_calls else None
        session = Session(context, Variables(variables, rules.hiveql), result)
        _Run(session, include, transactions).script(sql)
        return session

    try:
        # Nearly all that a statement allocates lives until it ends.
        with fewer_collections(), room_for_deep_nesting():
            session = run(transactions := Transactions(frozenset()))
            if transactions.undone:
                session = run(Transactions(frozenset(transactions.undone)))
            analysis = net_effect(session)
            # Freed now, these objects are never seen by the collector.
            del session
            return analysis
    except _CallbackError as carrier:
        error: Exception = carrier.args[0]
    raise error


class _Run:
    def __init__(
        self, session: Session, include: Include | None, transactions: Transactions
    ) -> None:
        self.session = session
        self.transactions = transactions
        self._include = include
        self._depth = 0
        self._room = MAX_SCRIPT_BYTES

    def script(self, text: str, at_line: int | None = None) -> None:
        """:param at_line: the line that brought in this text, if it is not the script's own."""
        session = self.session
        problems = session.context.problems
        text = session.variables.without_jinja(
            with_plain_line_ends(text),
            lambda problem: problems.append(problem._replace(line=at_line or problem.line)),
        )
        splitter = Splitter(text, session.rules)
        for piece in splitter:
            if not self._statement(piece.text, at_line or piece.line, at_line is not None):
                broken = splitter.resume_inside(piece)
                with suppress(StatementError):
                    broken = session.variables.substitute(broken)
                doubt_targets(session, broken)

    def _statement(self, text: str, line: int, one_line: bool) -> bool:
        """Run one statement, and say whether it was understood."""
        session = self.session
        problems = session.context.problems
        session.catalog.line, known = line, len(problems)
        understood = False
        try:
            text = session.variables.substitute(text)
            self._run(text, line, one_line)
            understood = True
        except StatementError as error:
            problems.append(Problem(error.line or line, str(error)))
        except RecursionError:
            problems.append(Problem(line, TOO_DEEP))
        except Exception as error:
            # sqlglot accepts some malformed text and gives trees with parts missing.
            problems.append(Problem(line, f"cannot analyze the statement ({type(error).__name__})"))
        if session.variables.substituted:
            problems[known:] = [
                Problem(at, session.variables.conceal(message)) for at, message in problems[known:]
            ]
        return understood

    def _run(self, text: str, line: int, one_line: bool) -> None:
        session = self.session
        values = session.variables.substituted
        if any(mark in value for value in values for mark in (";", "--", "/*")):
            pieces = [piece.text for piece in Splitter(text, session.rules)]
            if len(pieces) != 1:
                self._nested(text, line)
                return
            text = pieces[0]
        text = text.strip()
        if included := _INCLUDE.fullmatch(text):
            self._nested(self._read(included[1].strip("'\" \t")), line)
        elif self.transactions.admits(text):
            if session.rules.family == "spark":
                text = without_identifier_clauses(text, self._variable_text)
            run_statement(session, text, line, one_line)
            queued, session.queued = session.queued, []
            for script in queued:
                self._nested(script, line)

    def _variable_text(self, name: str) -> str | None:
        variable = self.session.context.session_variables.get(name.lower())
        return variable.columns[0][1].constant if variable else self.session.variables.get(name)

    def _read(self, path: str) -> str:
        text = self._include(self.session.variables.restore(path)) if self._include else None
        if text is None:
            self.session.doubts_all = True
            raise StatementError(f"cannot read the included file {path.rpartition('/')[2][:100]}")
        return text

    def _nested(self, text: str, line: int) -> None:
        # Each costs at least a fixed share, so that files that include each other come to an end.
        self._room -= max(len(text), 2000)
        if self._depth >= _MAX_INCLUDE_DEPTH or self._room < 0:
            self.session.doubts_all = True
            raise StatementError("included files and dynamic SQL go too deep, or are too large")
        self._depth += 1
        try:
            self.script(text, line)
        finally:
            self._depth -= 1
