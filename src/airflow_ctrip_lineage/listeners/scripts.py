"""The scripts of one attempt, from its operator and its hooks, each once and with its server."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_ctrip_lineage.events.servers import Session, addressed
from airflow_ctrip_lineage.events.task_events import CapturedScript
from airflow_ctrip_lineage.listeners.hook_calls import HookCall, Stated
from airflow_ctrip_lineage.listeners.masking import Masking
from airflow_ctrip_lineage.listeners.operators import Execution, capture_for, own_files
from airflow_ctrip_lineage.listeners.shell_operators import Invocation
from airflow_ctrip_lineage.model.deadline import within
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB, is_larger
from airflow_ctrip_lineage.settings import Settings

if TYPE_CHECKING:
    from airflow_ctrip_lineage.model.report import Script

# The shares of the time after which we stop waiting, so that the rest is still sent.
_FOR_CONNECTIONS = 0.5
_FOR_EXPANSION = 0.8
_SECONDS_OUTSIDE_CAPTURE = 60
# Whichever server runs these, their tables are the metastore's.
_METASTORE_DIALECTS = ("hive", "spark")


class OperatorScripts(NamedTuple):
    """What a rendered operator runs, free of secrets."""

    scripts: tuple[Script, ...] = ()
    problems: tuple[str, ...] = ()
    opaque: bool = False
    unknown_commands: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The paths on this host that were read."""
    known: bool = True
    """False for a kind of operator that nothing describes."""


def operator_scripts(
    operator: Any,
    settings: Settings,
    *,
    now: datetime | None = None,
    sample_time: datetime | None = None,
) -> OperatorScripts:
    """For any caller but the listener. ``now`` is the task's start, and None outside a run.

    ``sample_time`` is what the shell's ``date`` gives outside a run.
    """
    if capture_for(operator) is None:
        return OperatorScripts(known=False)
    gathering = ScriptGathering(settings, _SECONDS_OUTSIDE_CAPTURE, now)
    gathering.shell_time = now or sample_time
    scripts = gathering.gather(operator)
    masking = Masking(scripts)
    return OperatorScripts(
        tuple(masking.script(script).to_model() for script in scripts),
        tuple(map(masking.message, dict.fromkeys(gathering.problems))),
        gathering.opaque,
        tuple(map(masking.name, dict.fromkeys(gathering.unknown_commands))),
        tuple(dict.fromkeys([*gathering.files, *own_files(operator)])),
    )


class ScriptGathering:
    def __init__(self, settings: Settings, seconds: float, now: datetime | None) -> None:
        self.problems: list[str] = []
        self.opaque = False
        self.unknown_commands: list[str] = []
        self.files: list[str] = []
        self.shell_time = now
        self._settings = settings
        self._now = now
        self._lookups_end = time.monotonic() + seconds * _FOR_CONNECTIONS
        self._expansions_end = time.monotonic() + seconds * _FOR_EXPANSION
        self._connections: dict[str, Any] = {}

    def gather(
        self, operator: Any, calls: Sequence[HookCall | Stated] = (), *, is_resumed: bool = False
    ) -> list[CapturedScript]:
        own = self._from_operator(operator)
        # After a deferral, the process before it has sent the operator's script.
        was_sent = is_resumed and not getattr(operator, "start_from_trigger", False)
        steps: list[Execution | Invocation] = []
        heard_of: list[Execution] = []
        for call in calls:
            if isinstance(call, Stated):
                steps.append(call.step)
                continue
            execution = call.execution()
            sql = (one for one in own if isinstance(one, Execution))
            whole = next((one for one in sql if _is_call_of(one, call)), None)
            if whole and (call.committed or not call.tells_of_commit):
                # The operator's text, unlike the hook's, has the author's lines and comments.
                script = whole.script._replace(succeeded=execution.script.succeeded)
                steps += [] if was_sent else [Execution(script, call.session)]
            elif not call.was_rolled_back:
                steps.append(execution)
            heard_of += [whole] if whole else []
        steps += [one for one in own if one not in heard_of and not was_sent]
        scripts = [script for step in steps for script in self._scripts_of(step)]
        # Two equal loads with a row count are two loads.
        return [
            script
            for first, same in groupby(scripts)
            for script in ([first] if first.rows is None else same)
        ]

    def _from_operator(self, operator: Any) -> list[Execution | Invocation]:
        try:
            capture = capture_for(operator)
            return list(capture(operator, self._now is not None)) if capture else []
        except Exception as error:
            self._give_up(f"the script of {type(operator).__name__}: {describe(error)}")
            return []

    def _give_up(self, problem: str) -> None:
        self.problems.append(problem)
        self.opaque = True

    def _scripts_of(self, step: Execution | Invocation) -> list[CapturedScript]:
        executions = [step] if isinstance(step, Execution) else self._expanded(step)
        return list(filter(None, map(self._addressed, executions)))

    def _expanded(self, invocation: Invocation) -> list[Execution]:
        is_shell = type(invocation.work).__name__ == "Shell"
        what = "the shell command" if is_shell else "the job"
        invocation, unknown_host = self._with_host(invocation)
        if invocation.job_connections:
            invocation = self._with_job_connections(invocation)

        def expand() -> Any:
            # Only tasks that run shell or job files pay for these modules.
            from airflow_ctrip_lineage.listeners.expanding import expanded

            return expanded(invocation, self._settings, self.shell_time)

        try:
            expansion = within(self._expansions_end - time.monotonic(), expand)
        except Exception as error:
            # A fault's own message might quote the shell text.
            cause = describe(error) if isinstance(error, TimeoutError) else type(error).__name__
            self._give_up(f"{what}: {cause}")
            return []
        for line, message in expansion.problems:
            self.problems.append(f"{f'line {line}' if line else 'a part'} of {what}: {message}")
        self.opaque |= expansion.opaque or bool(expansion.unknown_commands)
        self.unknown_commands += expansion.unknown_commands
        self.files += expansion.files
        address = f"//{invocation.host}".lower()
        if unknown_host and any(
            address in (s.namespace + s.text).lower() for s in expansion.scripts
        ):
            self.problems.append(f"which server `localhost` is: {unknown_host}")
        scripts = map(CapturedScript.of_model, expansion.scripts)
        return [Execution(script._replace(**invocation.outcome)) for script in scripts]

    def _with_job_connections(self, invocation: Invocation) -> Invocation:
        """A job that names its own servers is still understood without them."""
        from airflow_ctrip_lineage.hooks.datax_job import job_text

        text = invocation.work.text
        for side, name in invocation.job_connections.items():
            try:
                text = job_text(text, None, {side: self._connection(Session(name))})
            except Exception as error:
                if "jdbcUrl" not in text:
                    self.problems.append(f"the job's Connection {name!r}: {describe(error)}")
        return invocation._replace(work=replace(invocation.work, text=text))

    def _with_host(self, invocation: Invocation) -> tuple[Invocation, str]:
        """A Connection that cannot be read lends the host its id; the second value says why."""
        name = invocation.ssh_connection_id
        if invocation.host or not name:
            return invocation, ""
        try:
            return invocation._replace(host=self._connection(Session(name)).host or name), ""
        except Exception as error:
            return invocation._replace(host=name), f"Connection {name!r}: {describe(error)}"

    def _addressed(self, execution: Execution) -> CapturedScript | None:
        script, session = execution
        if is_larger(script.text, MAX_SCRIPT_BYTES):
            self._give_up(f"a script over the limit of {MAX_SCRIPT_BYTES // MIB} MiB")
            return None
        if session is None:
            return script
        try:
            script = addressed(script, session, self._connection(session))
        except Exception as error:
            if self._now is None and script.dialect in _METASTORE_DIALECTS:
                return script._replace(connection_id=session.connection_id)
            # Without its server, the script's tables would be taken for some other server's.
            self._give_up(
                f"the SQL sent to Connection {session.connection_id!r}: {describe(error)}"
            )
            return None
        # Nothing in such a database outlives the session.
        return None if script.database == ":memory:" else script

    def _connection(self, session: Session) -> Any:
        if session.connection is not None:
            return session.connection
        name = session.connection_id
        if name not in self._connections:
            try:
                seconds = self._lookups_end - time.monotonic()
                self._connections[name] = within(seconds, lambda: _look_up(name))
            except Exception as error:
                self._connections[name] = error
        if isinstance(self._connections[name], Exception):
            raise self._connections[name]
        return self._connections[name]


def describe(error: BaseException | str) -> str:
    if isinstance(error, str):
        return error
    kind = type(error).__name__
    if kind == "TemplateNotFound" and len(str(getattr(error, "name", "")).split()) > 1:
        # The name is most likely a whole shell command.
        return (
            f"{kind}: a value that ends like a file's name, as in `.sh`, is taken for a template "
            "file, and there is none. If it is a command, end it with a space"
        )
    return f"{kind}: {error}"


def _look_up(connection_id: str) -> Any:
    from airflow.providers.common.compat.sdk import BaseHook

    return BaseHook.get_connection(connection_id)


def _is_call_of(execution: Execution, call: HookCall) -> bool:
    if execution.session is None or execution.session.connection_id != call.session.connection_id:
        return False
    text, argument = execution.script.text.strip(), call.argument.strip()
    # HiveCliHook puts a line with USE in front.
    first_line, _, rest = argument.partition("\n")
    return text == argument or (first_line.startswith("USE ") and text == rest.strip())
