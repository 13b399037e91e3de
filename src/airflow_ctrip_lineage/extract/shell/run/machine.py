"""The state of a script that is being followed: variables, files, pipes and findings."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from airflow_ctrip_lineage.extract.encodings import with_plain_line_ends
from airflow_ctrip_lineage.extract.shell.findings import Findings
from airflow_ctrip_lineage.extract.shell.run.branches import Branches, LimitError
from airflow_ctrip_lineage.extract.shell.run.values import (
    Array,
    Choice,
    Holes,
    appended,
    has_hole,
    size_of,
)
from airflow_ctrip_lineage.extract.shell.surroundings import Surroundings
from airflow_ctrip_lineage.extract.shell.syntax.nodes import Node
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB
from airflow_ctrip_lineage.model.report import Script

# Kept among the variables, so that branches and subshells treat them alike.
STATUS, ARGUMENTS, FOLDER = "?", "@", "PWD"
FAILED = -1
"""A status of which only this much is known. None stands for any status."""
TOO_LARGE = f"text expands to more than {MAX_SCRIPT_BYTES // MIB} MiB"
_MAX_SCRIPTS = 10_000
STANDARD_INPUT = frozenset({"-", "/dev/stdin", "/dev/fd/0"})

Tool = Callable[["Machine", list[str]], int | None]
"""Does what a command would do with these arguments, and gives its status."""


class OnDisk(NamedTuple):
    """Input that is read only if something needs it."""

    path: str


class Process(Struct):
    """What one bash process has besides its variables."""

    host: str
    exported: set[str]
    sources: list[str]
    """The text of the script and of the files that it has sourced."""
    lacks_file: bool = False
    """A file that it sources could not be read, so any variable may have a value."""
    exports_all: bool = False
    """After ``set -a``, whatever is set is exported, and stays so."""
    exit: object = None
    function: object = None
    loops: tuple[tuple[object, object], ...] = ()
    """The targets of `exit`, of `return`, and of `break` and `continue` in each loop."""
    locals: dict[str, Any] | None = None
    """What the current function's local variables hide."""
    traps: dict[str, str] = field(default_factory=dict)
    """The commands that may run when it ends, by signal."""


class Machine(Branches):
    KEPT = -2
    """What a tool gives when the commands that it ran have set the status."""

    def __init__(
        self,
        surroundings: Surroundings,
        run: Callable[[Machine, Node], None],
        call: Callable[[Machine, list[str]], int | None],
    ) -> None:
        super().__init__()
        self.surroundings = surroundings
        self.holes = Holes()
        self.findings = Findings(self.holes)
        self.process = Process(surroundings.host, set(), [])
        self.input: object = None
        self.output: object = None
        """Keys of ``files``. None: input is not known, and output goes where nobody reads it."""
        self.line = 1
        self.is_in_top_script = True
        """If not, ``line`` stays that of the command that left it."""
        self.text_lines: dict[str, int] = {}
        """The line on which a text starts, if the top script has it line for line."""
        self.is_testing = False
        """The words of a condition are being expanded."""
        self.extending: set[str] = set()
        """The commands whose extensions are being followed."""
        self.depth = 0
        self.unique = 0
        self._run, self._call = run, call
        self._disk: dict[tuple[str, str], str | OSError | ValueError | None] = {}

    def run(self, node: Node) -> None:
        self._run(self, node)

    def call(self, arguments: Sequence[str]) -> int | None:
        """Run a builtin or a program, but not a function."""
        return self._call(self, list(arguments)) if arguments else 0

    def call_for_status(self, arguments: Sequence[str]) -> None:
        """Like ``call``, but leaves the status in ``$?``."""
        status = self.call(arguments)
        if status != self.KEPT:
            self.variables[STATUS] = status

    def problem(self, message: str, *, hides_work: bool = True) -> None:
        self.findings.problem(self.line, message, hides_work)

    def emit(self, script: Script, text_line: int = 0) -> None:
        """Note a script that reaches a client. It may have holes and secrets."""
        self.spend(4 * len(script.text) + 4000)
        if self.has_left_out_values:
            self.report_left_out_values()
        is_conditional = self.doubt > 0 or self.has_left_work_behind
        placed = replace(script, line=self.line, text_line=text_line, conditional=is_conditional)
        self.found += self.findings.add(placed)
        if self.findings.size > MAX_SCRIPT_BYTES:
            raise LimitError(TOO_LARGE)
        if self.found > _MAX_SCRIPTS:
            raise LimitError(f"the script calls clients more than {_MAX_SCRIPTS:,} times")

    def report_left_out_values(self) -> None:
        self.problem("the command can take too many forms, and only some are followed")

    def checked(self, text: str) -> str:
        if len(text) > 200:
            self.make_room(len(text))
        return text

    def make_room(self, length: int) -> None:
        """Call it before building a text that may be long."""
        if length > MAX_SCRIPT_BYTES:
            raise LimitError(TOO_LARGE)
        self.spend(length)

    def get(self, name: str) -> Any:
        value = self.variables.get(name)
        return self.settled(value) if type(value) is Choice else value

    def text_of(self, name: str, default: str = "") -> str:
        value = self.get(name)
        return value if type(value) is str else default

    def exported(self, name: str) -> str | None:
        """The value that a program would find in its environment."""
        value = self.get(name) if name in self.process.exported else None
        return value if type(value) is str else None

    def assign(self, name: str, value: str | Array) -> None:
        if type(value) is str:
            value = self.holes.held_by(name, value)
            self.findings.secrets.note_variable(name, value)
        self.define(name, value)

    def define(self, name: str, value: object) -> None:
        """Set a variable or a function, as it is."""
        self.variables[name] = value
        if self.process.exports_all:
            self.process.exported.add(name)

    def is_surely_unset(self, name: str) -> bool:
        """Whether a variable that has no value here can be taken to have none in the environment.

        A script that sets it somewhere expects none, except as in ``PATH=$PATH:bin``.
        """
        if self.process.lacks_file:
            return False
        self.spend(sum(map(len, self.process.sources)) // 10)
        word, may_inherit = re.escape(name), name.isupper() and not self.is_testing
        assignment = rf"{word}(?<![\w$-]{word})\+?="
        if may_inherit:
            assignment += rf"(?!\S{{0,200}}\$\{{?{word}\b)"
        sources = self.process.sources
        return any(name in source and re.search(assignment, source) for source in sources)

    def in_subshell(self, action: Callable[..., object], *arguments: Any) -> None:
        variables, process = self.variables, self.process
        self.variables = dict(variables)
        self.process = Process(
            process.host,
            set(process.exported),
            process.sources,
            process.lacks_file,
            process.exports_all,
        )
        self.process.exit = target = object()
        self.process.function = process.function and target
        self.spend(10 * len(variables))
        try:
            self.until_jump(target, action, *arguments)
        finally:
            self.variables = {**variables, STATUS: self.variables.get(STATUS)}
            self.process = process

    def captured(self, node: Node) -> Any:
        """What a subshell prints. It may be a choice."""
        output, self.output = self.output, self.new_pipe("")
        try:
            self.in_subshell(self._run, self, node)
            return self.files.pop(self.output, None) or ""
        finally:
            self.output = output

    def new_pipe(self, content: Any) -> int:
        self.unique += 1
        self.files[self.unique] = content
        return self.unique

    def write(self, text: str, key: object = None) -> None:
        key = key or self.output
        if key is not None:
            before = self.files.get(key)
            if type(before) is str:
                self.make_room(len(before) + len(text))
            else:
                self.spend(size_of(before) * (len(text) + 1000))
            self.files[key] = appended(before, text)

    def write_unknown(self, source: str) -> None:
        if self.output is not None:
            self.write(self.holes.output_of(source) + "\n")

    def peek_input(self) -> str | None:
        """None if nothing is fed to the current command."""
        content = self.settled(self.files.get(self.input))
        if type(content) is OnDisk:
            return self.content_of(content.path)
        return content if type(content) is str else None

    def leave_input(self, rest: str) -> None:
        if self.input is not None:
            self.files[self.input] = self.checked(rest)

    def take_input(self) -> str | None:
        content = self.peek_input()
        self.leave_input("")
        return content

    def absolute(self, path: str) -> str:
        if not path.startswith(("/", "~")) and not has_hole(path[:1]):
            path = f"{self.text_of(FOLDER)}/{path}"
        # Normalizing would cancel an unknown folder against the `..` after it.
        is_vague = ".." in path and (has_hole(path) or path.startswith("~/.."))
        return path if is_vague else posixpath.normpath(path)

    def file_key(self, path: str) -> tuple[str, str]:
        return self.process.host, self.absolute(path)

    def read_file(self, path: str) -> str | None:
        """What the script wrote there, or else what is on the disk."""
        if path in STANDARD_INPUT:
            return self.peek_input()
        key = self.file_key(path)
        content = self.settled(self.files.get(key))
        if type(content) is OnDisk:
            content = self._from_disk((key[0], content.path))
        elif content is None:
            content = self._from_disk(key)
        return content if type(content) is str else None

    def content_of(self, path: str) -> str:
        """A hole that remembers the cause, if the file cannot be read."""
        content = self.read_file(path)
        if content is None:
            content = self.holes.named(f"file {posixpath.basename(self.holes.shown(path))}")
            self.holes.causes[content] = self.cannot_read(path)
        return content

    def cannot_read(self, path: str) -> str:
        host, absolute = key = self.file_key(path)
        error = self._disk.get(key)
        where = self._as_asked(absolute)[-300:] + (f" on {host}" if host else "")
        return f"cannot read {where}" + (f": {error}" if isinstance(error, Exception) else "")

    def list_disk(self, absolute: str) -> Sequence[str]:
        path = self._as_asked(absolute + "/").rstrip("/") or ("/" if absolute == "/" else ".")
        if has_hole(path) or "\0" in path:
            return ()
        self.spend(40_000)
        try:
            return self.surroundings.list_folder(path, self.holes.shown(self.process.host))
        except (OSError, ValueError):
            return ()

    def _as_asked(self, absolute: str) -> str:
        return absolute.removeprefix(self.holes.named(FOLDER) + "/")

    def _from_disk(self, key: tuple[str, str]) -> object:
        host, path = key[0], self._as_asked(key[1])
        if key not in self._disk and not has_hole(path) and "\0" not in path:
            self.spend(40_000)
            try:
                text = self.surroundings.read_file(path, self.holes.shown(host))
            except (OSError, ValueError) as error:
                self._disk[key] = error
            else:
                self._disk[key] = text and cleaned(self.checked(text))
                if text is not None:
                    self.findings.files[path] = None
        return self._disk.get(key)


def cleaned(text: str) -> str:
    """Without what editors on Windows add."""
    return with_plain_line_ends(text.removeprefix("\ufeff"))
