"""Send each statement to the code for its kind."""

from __future__ import annotations

import re
from collections.abc import Callable

from airflow_ctrip_lineage.extract.sql.errors import StatementError
from airflow_ctrip_lineage.extract.sql.query.constants import constant_of
from airflow_ctrip_lineage.extract.sql.query.queries import resolve
from airflow_ctrip_lineage.extract.sql.query.scope import Scope
from airflow_ctrip_lineage.extract.sql.script import alters, routines, transfers
from airflow_ctrip_lineage.extract.sql.script.creates import Definition, create_from, create_table
from airflow_ctrip_lineage.extract.sql.script.data_statements import run_data_statement
from airflow_ctrip_lineage.extract.sql.script.session import Session
from airflow_ctrip_lineage.extract.sql.script.transactions import begins_transaction
from airflow_ctrip_lineage.extract.sql.syntax.cursor import Cursor, split_name
from airflow_ctrip_lineage.extract.sql.syntax.statement import Statement
from airflow_ctrip_lineage.extract.sql.syntax.tokens import STRINGS, T, phrase
from airflow_ctrip_lineage.extract.sql.text.variables import no_value
from airflow_ctrip_lineage.extract.sql.words import words

_FIRST_WORD = re.compile(r"[A-Za-z_]+|\S")
_NO_LINEAGE = words(
    """
    ABORT ADD ANALYZE ATTACH CHECK CHECKPOINT CLEAR CLOSE CLUSTER COMMENT COMMIT DEALLOCATE DENY
    DESC DESCRIBE DETACH DFS DISCARD END EXIT FETCH FLUSH FSCK GO GRANT HELP INSTALL INVALIDATE
    ITERATE KILL LEAVE LIST LISTEN LOCK MSCK NOTIFY OPEN OPTIMIZE PRAGMA PRINT QUIT RAISE REFRESH
    REINDEX RELEASE RELOAD REPAIR REPL RESET RETURN REVOKE ROLLBACK SAVEPOINT SHOW SIGNAL START
    UNLOCK UNCACHE UNTIL VACUUM COMPUTE ! \\ .
    """
)
_RESOURCE = re.compile(r"delete\s+(?:jar|file|archive)s?\b(?!\s+(?:from|where)\b)", re.I)
_SETTING = re.compile(
    r"set\s+(?:(?:session|local)\s+)?([^\s=]+)\s*(?:=|\s(?:to\s)?)\s*(.*)", re.I | re.S
)
_SETS_VARIABLE = re.compile(r"set\s+(?:var|variable)\s+[^=]", re.I)
_LABEL = re.compile(r"\w+\s*:\s*(?=begin|while|loop|repeat|for)", re.I)
# Nothing reads these to their end, so a statement that they swallow would be lost unseen.
_SHORT_STATEMENTS = words("ADD ALTER ANALYZE CREATE DROP LOAD MSCK SET TRUNCATE USE")
_CREATES_TABLE = re.compile(r"create\s+(?:\w+\s+){0,3}?table\b", re.I)
_WRITE_ON_NEW_LINE = re.compile(
    r"\n[ \t]*(?:insert\s+(?:into|overwrite)|create\s+(?:\w+\s+){0,3}?(?:table|view))\s", re.I
)
_CREATE_MODIFIERS = (
    *("OR REPLACE", "OR ALTER", "GLOBAL", "LOCAL", "TEMPORARY", "TEMP", "VOLATILE", "EXTERNAL"),
    *("MANAGED", "TRANSACTIONAL", "UNLOGGED", "MATERIALIZED", "RECURSIVE", "FOREIGN", "VIRTUAL"),
    *("TRANSIENT", "SECURE", "MULTISET", "SET", "FORCE", "REMOTE", "STREAMING", "DYNAMIC"),
)
_OTHER_OBJECTS = words(
    """
    AGGREGATE BRANCH CAST CATALOG COLLATION CONNECTOR CONSTRAINT DATABASE DOMAIN EVENT EXTENSION
    INDEX UNIQUE CLUSTERED NONCLUSTERED FULLTEXT SPATIAL BITMAP MAPPING NAMESPACE OPERATOR POLICY
    POOL PROCEDURE PROC PUBLICATION RESOURCE ROLE RULE SCHEDULED SCHEMA SEQUENCE SERVER STAGE
    STATISTICS SUBSCRIPTION SYNONYM TABLESPACE TRIGGER TYPE USER
    """
)


def run_statement(session: Session, text: str, line: int, one_line: bool) -> None:
    if label := _LABEL.match(text):
        text = text[label.end() :]
    first = _FIRST_WORD.search(text)
    word = first[0].upper() if first else ""
    if word in _SHORT_STATEMENTS and "\n" in text and _runs_into_next(text, word, session):
        raise StatementError("a semicolon is missing, so the next statement is part of this one")
    if not word or word in _NO_LINEAGE or _RESOURCE.match(text) or begins_transaction(text):
        return
    if word == "SET" and _set(session, text):
        return
    if word not in _HANDLERS:
        raise StatementError("cannot parse the statement: it starts with no known keyword")
    statement = session.context.statement = Statement(text, line, session.context.parsing, one_line)
    _dispatch(session, Cursor(statement, statement.tokens))
    session.context.problems += [
        no_value(token.text, statement.line_of(token)) for token in statement.left_out
    ]


def _runs_into_next(text: str, word: str, session: Session) -> bool:
    if not session.rules.hiveql and session.rules.family != "presto":
        return False
    if word == "CREATE" and not _CREATES_TABLE.match(text):
        return False
    # A variable may hold a statement that starts on a line of its own.
    found = _WRITE_ON_NEW_LINE.search(text)
    return found is not None and not text[: found.start()].rstrip().endswith("=")


def _dispatch(session: Session, cursor: Cursor) -> None:
    word = cursor.peek()
    if word in _HANDLERS:
        _HANDLERS[word](session, cursor)
    elif not cursor.done and word not in _NO_LINEAGE:
        raise cursor.error("a statement")


def _set(session: Session, text: str) -> bool:
    """Apply a setting from its bare text, which need not be SQL. False if it does need parsing."""
    setting = _SETTING.fullmatch(text)
    name, value = (setting[1], setting[2].strip()) if setting else ("", "")
    key = name.lower()
    if _SETS_VARIABLE.match(text) or key in session.context.session_variables:
        return False
    if key == "catalog" and value:
        session.catalog.use_catalog(value.strip("'`\"").lower())
    elif key in ("search_path", "schema") and not session.rules.hiveql:
        names = split_name(value.replace("'", ""))
        skipped = ("$user", "default", "pg_catalog", "pg_temp")
        session.catalog.set_search_path([schema for schema in names if schema not in skipped])
    elif key in ("hive.support.quoted.identifiers", "spark.sql.parser.quotedregexcolumnnames"):
        session.context.regex_columns = value.lower() in ("none", "true")
    elif name and session.rules.hiveql:
        session.variables.set(name, value)
    return True


def _set_variable(session: Session, cursor: Cursor) -> None:
    if cursor.peek(1) in ("VAR", "VARIABLE", *map(str.upper, session.context.session_variables)):
        routines.set_variable(session, cursor)


def _use(session: Session, cursor: Cursor) -> None:
    cursor.expect("USE")
    kinds = ("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE", "ROLE", "WAREHOUSE")
    kind = cursor.take(*kinds) if len(cursor.tokens) > 2 and cursor.peek(1) != "." else ""
    parts = cursor.name()
    if kind == "CATALOG":
        session.catalog.use_catalog(parts[0])
    elif kind == "SCHEMA" and len(parts) == 1:
        session.catalog.set_search_path(parts)
    elif kind not in ("ROLE", "WAREHOUSE"):
        session.catalog.use(parts)


def _create(session: Session, cursor: Cursor) -> None:
    modifiers = {"OR REPLACE"} if cursor.expect("CREATE", "REPLACE") == "REPLACE" else set()
    while modifier := cursor.take(*_CREATE_MODIFIERS):
        modifiers.add(modifier)
    if cursor.at("ALGORITHM", "DEFINER", "SQL SECURITY"):
        cursor.until("VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "EVENT")
    if cursor.peek() in _OTHER_OBJECTS:
        return
    if cursor.take("FLOW"):
        cursor.until("INSERT")
        run_data_statement(session, cursor)
        return
    kind = cursor.expect("TABLE", "VIEW", "FUNCTION", "MACRO")
    if kind in ("FUNCTION", "MACRO"):
        routines.define_function(session, cursor, macro=kind == "MACRO")
        return
    if_absent = bool(cursor.take("IF NOT EXISTS"))
    temporary = not modifiers.isdisjoint(("TEMPORARY", "TEMP", "VOLATILE"))
    name = cursor.name()
    if "GLOBAL" in modifiers and session.rules.family == "spark":
        name = ["global_temp", name[-1]]
    replaces = not modifiers.isdisjoint(("OR REPLACE", "OR ALTER"))
    materialized = "MATERIALIZED" in modifiers
    create_table(
        session,
        cursor,
        Definition(name, kind == "VIEW", materialized, temporary, replaces, if_absent),
    )


def _replace(session: Session, cursor: Cursor) -> None:
    (_create if cursor.peek(1) in ("TABLE", "VIEW") else run_data_statement)(session, cursor)


def _cache(session: Session, cursor: Cursor) -> None:
    cursor.expect("CACHE")
    cursor.take("LAZY")
    if not cursor.take("TABLE"):
        return
    name = cursor.name()
    if cursor.take("OPTIONS"):
        cursor.group()
    cursor.take("AS")
    if not cursor.done:
        relation = resolve(cursor.statement.query(cursor.rest()), Scope(session.context))
        create_from(session, Definition(name, temporary=True), relation)


def _explain(session: Session, cursor: Cursor) -> None:
    """Only EXPLAIN ANALYZE runs its statement, and Hive's throws the result away."""
    cursor.expect("EXPLAIN")
    options = [token.text.upper() for token in cursor.group()] if cursor.peek() == "(" else []
    analyzes = cursor.take("ANALYZE") or ("ANALYZE" in options and "FALSE" not in options)
    cursor.take("VERBOSE")
    if analyzes and not session.rules.hiveql:
        _dispatch(session, cursor)


def _prepare(session: Session, cursor: Cursor) -> None:
    cursor.expect("PREPARE")
    name = cursor.name()[-1]
    cursor.until("FROM", "AS")
    if cursor.take("FROM", "AS"):
        session.prepared[name] = cursor.string() or cursor.statement.source(cursor.rest())


def _execute(session: Session, cursor: Cursor) -> None:
    cursor.expect("EXECUTE", "EXEC")
    if cursor.take("IMMEDIATE") or (
        not cursor.done and cursor.tokens[cursor.index].token_type in STRINGS
    ):
        tokens = cursor.until("INTO", "USING")
        literal = cursor.over(tokens).string() if len(tokens) == 1 else None
        text = literal or constant_of(cursor.statement.expression(tokens), session.context)
    else:
        text = session.prepared.get(
            cursor.tokens[-1].text.lower() if cursor.done else cursor.peek().lower()
        )
    if text is None:
        session.doubts_all = True
        raise StatementError("cannot see the statement or procedure that EXECUTE runs")
    session.queued.append(text)


def _call(session: Session, cursor: Cursor) -> None:
    cursor.expect("CALL")
    parts = cursor.name()
    # The procedures of the "system" schema maintain tables and move no data between them.
    if "system" not in parts[:-1]:
        session.doubts_all = True
        session.context.report(f"cannot see what the procedure {'.'.join(parts)} does")


def _do(session: Session, cursor: Cursor) -> None:
    session.queued += [token.text for token in cursor.tokens if token.token_type in STRINGS][:1]


def _block(session: Session, cursor: Cursor) -> None:
    """Control flow. Every branch counts, since any of them may run."""
    while word := cursor.take(*_CONTROL_WORDS):
        if word in ("IF", "ELSEIF", "ELSIF", "WHILE", "WHEN", "FOR", "CASE"):
            condition = cursor.until("THEN", "DO", "LOOP", "BEGIN", "WHEN")
            _read_condition(session, cursor.over(condition), word)
    _dispatch(session, cursor)


def _read_condition(session: Session, cursor: Cursor, word: str) -> None:
    if not any(token.token_type == T.SELECT for token in cursor.tokens):
        return
    if word == "FOR":
        cursor.until("SELECT", "WITH", "(")
    tokens = cursor.rest()
    tokens = tokens if word == "FOR" else phrase(tokens[0], T.SELECT) + tokens
    session.show(resolve(cursor.statement.query(tokens), Scope(session.context)))


_CONTROL_WORDS = (
    *("BEGIN", "ATOMIC", "IF", "ELSEIF", "ELSIF", "ELSE", "WHILE", "LOOP", "REPEAT", "FOR"),
    *("CASE", "WHEN", "THEN", "DO", "EXCEPTION", "TRY", "CATCH"),
)
_DATA_WORDS = "SELECT WITH FROM VALUES TABLE ( INSERT UPSERT UPDATE DELETE MERGE MAP REDUCE"
_HANDLERS: dict[str, Callable[[Session, Cursor], None]] = {
    **dict.fromkeys(_CONTROL_WORDS, _block),
    **dict.fromkeys(_DATA_WORDS.split(), run_data_statement),
    "ALTER": alters.alter,
    "CACHE": _cache,
    "CALL": _call,
    "COPY": transfers.copy,
    "CREATE": _create,
    "DECLARE": routines.declare,
    "DO": _do,
    "DROP": alters.drop,
    "EXEC": _execute,
    "EXECUTE": _execute,
    "EXPLAIN": _explain,
    "EXPORT": transfers.export,
    "IMPORT": transfers.import_,
    "LOAD": transfers.load,
    "PREPARE": _prepare,
    "RENAME": alters.rename,
    "REPLACE": _replace,
    "SET": _set_variable,
    "TRUNCATE": alters.truncate,
    "UNLOAD": transfers.copy,
    "USE": _use,
}
