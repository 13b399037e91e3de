"""Commands that run another command or a script, here or on another host."""

from __future__ import annotations

import posixpath
import re
import shlex

from airflow_ctrip_lineage.extract.shell.run.branches import Jump
from airflow_ctrip_lineage.extract.shell.run.machine import ARGUMENTS, Machine, Tool
from airflow_ctrip_lineage.extract.shell.run.scripts import run_process, run_text
from airflow_ctrip_lineage.extract.shell.run.values import REST, has_hole, is_hole
from airflow_ctrip_lineage.extract.shell.tools.files import which
from airflow_ctrip_lineage.extract.shell.tools.options import Options
from airflow_ctrip_lineage.model.addresses import Address

_SHELL = Options("-o -O +o +O --rcfile --init-file", stops=True, signed=True)
_SSH = Options("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", stops=True)
_EXEC = Options(
    "-e|--env -u|--user -w|--workdir --env-file -n|--namespace -c|--container --context", stops=True
)
_SU = Options("-c|--command -s|--shell -g -G -u")
_SUDO = Options("-u|--user -g|--group -h -p -C -D -r -t -T -U", stops=True)
_XARGS = Options("-I -n|--max-args -P|--max-procs -L -d -s -E", glued="-i", stops=True)
_CLIENTS_IN_SHELL = ("addax.sh", "hive", "beeline", "spark-sql", "sqoop")
_LOGIN_FILE = r"^/etc/|/\.\w*(?:profile|rc|login)$|/activate$"
_SETTINGS_FILE = (
    r"(?i)^\.|profile|rc$|env|conf|cfg|common|func|util|lib|init|setting|param|var|global|base"
    r"|propert|\.ini$|log|date|const|tool|public"
)


def _wrapper(valued: str = "", skipped: int = 0) -> Tool:
    """:param skipped: how many operands come before the command."""
    options = Options(valued, stops=True)
    return lambda machine, arguments: machine.call(options.read(arguments).operands[skipped:])


def _command(machine: Machine, arguments: list[str]) -> int | None:
    given = Options(stops=True).read(arguments)
    return which(machine, given.operands) if given.has("-v", "-V") else machine.call(given.operands)


def _exec(machine: Machine, arguments: list[str]) -> int:
    machine.call_for_status(Options("-a", stops=True).read(arguments).operands)
    raise Jump(machine.process.exit)


def _with_assignments(machine: Machine, words: list[str]) -> int:
    def run() -> None:
        rest = words[::-1]
        while rest and re.match(r"[A-Za-z_]\w*=", rest[-1]):
            name, _, value = rest.pop().partition("=")
            machine.assign(name, value)
            machine.process.exported.add(name)
        machine.call_for_status(rest[::-1])

    machine.in_subshell(run)
    return machine.KEPT


def _env(machine: Machine, arguments: list[str]) -> int:
    return _with_assignments(machine, Options("-u -C", stops=True).read(arguments).operands)


def _sudo(machine: Machine, arguments: list[str]) -> int | None:
    given = _SUDO.read(arguments)
    if not given.operands and given.has("-i", "-s"):
        return shell(machine, [])
    return _with_assignments(machine, given.operands)


def _su(machine: Machine, arguments: list[str]) -> int | None:
    given = _SU.read(arguments)
    if given.has("-u"):
        return machine.call(given.operands)
    return shell(machine, ["-c", given.last("-c")] if given.has("-c") else [])


def _sshpass(machine: Machine, arguments: list[str]) -> int | None:
    given = Options("-p -f -d -P", stops=True).read(arguments)
    machine.findings.secrets.note(given.last("-p"))
    return machine.call(given.operands)


def _flock(machine: Machine, arguments: list[str]) -> int | None:
    command = Options("-w|--timeout -E", stops=True).read(arguments).operands[1:]
    return shell(machine, command) if command[:1] == ["-c"] else machine.call(command)


def shell(machine: Machine, arguments: list[str]) -> int | None:
    given = _SHELL.read(arguments)
    first, rest = "".join(given.operands[:1]), given.operands[1:]
    if given.has("-n", "--version"):
        return None
    if given.has("-c"):
        return _run(machine, first, "".join(rest[:1]) or "bash", rest[1:])
    if first in ("", "-") or given.has("-s"):
        return _run(machine, machine.take_input() or "", "bash", given.operands[first == "-" :])
    name = posixpath.basename(first)
    if name in machine.surroundings.commands or name in _CLIENTS_IN_SHELL:
        return machine.call(given.operands)
    return _run(machine, machine.content_of(first), first, rest)


def _run(
    machine: Machine, text: str, path: str, arguments: list[str], host: str | None = None
) -> int | None:
    if is_hole(hole := text.strip()):
        machine.problem(machine.holes.causes.get(hole) or f"the commands in {hole} are not known")
        machine.write_unknown("output")
        return None
    return run_process(machine, text, path, arguments, host=host)


def _ssh(machine: Machine, arguments: list[str]) -> int | None:
    destination, *rest = _SSH.read(arguments).operands or [""]
    if is_hole(destination) and rest and re.fullmatch(r"\S+@[^\s/]+|-\w", rest[0]):
        return _ssh(machine, rest)  # it stood for options
    command = machine.checked(" ".join(_SSH.read(rest).operands))
    host = destination.removeprefix("ssh://").rpartition("@")[2].partition(":")[0].lower()
    if Address("ssh", host).is_loopback:
        host = machine.process.host
    if not command:
        return _run(machine, machine.take_input() or "", "bash", [], host)
    machine.leave_input(machine.peek_input() or "")  # a file on its input is this host's
    return _run(machine, command, "bash", [], host)


def in_container(machine: Machine, arguments: list[str]) -> int | None:
    """The arguments after ``docker exec`` or ``kubectl exec``. A container counts as a host."""
    given = _EXEC.read(arguments)
    container, *rest = given.operands or [""]
    settings = [word for word in given.all("-e") if "=" in word]
    command = machine.checked(shlex.join(["env", *settings, *_EXEC.read(rest).operands]))
    machine.leave_input(machine.peek_input() or "")
    return _run(machine, command, "bash", [], container.rpartition("/")[2].lower())


def _source(machine: Machine, arguments: list[str]) -> int | None:
    path = "".join(arguments[:1])
    text, process, findings = machine.read_file(path), machine.process, machine.findings
    is_login_file = bool(re.search(_LOGIN_FILE, path[-300:]))
    if text is None or is_hole(text.strip()):
        process.lacks_file |= not is_login_file
        name = machine.holes.shown(posixpath.basename(path))
        if text is None and not is_login_file and not re.search(_SETTINGS_FILE, name):
            machine.problem(machine.cannot_read(path))
        return 0
    hidden = {"BASH_SOURCE": path} | ({ARGUMENTS: tuple(arguments[1:])} if arguments[1:] else {})
    before = {name: machine.variables.get(name) for name in hidden}
    outer = process.function, findings.is_quiet
    machine.variables |= hidden
    process.sources = [*process.sources[-50:], text]
    process.function, findings.is_quiet = object(), findings.is_quiet or is_login_file
    try:
        machine.until_jump(process.function, run_text, machine, text)
    finally:
        machine.variables |= before
        process.function, findings.is_quiet = outer
    return machine.KEPT


def _xargs(machine: Machine, arguments: list[str]) -> None:
    given = _XARGS.read(arguments)
    command, text = given.operands or ["echo"], machine.take_input()
    text = machine.holes.output_of("item") if text is None else text
    machine.spend(20 * len(text))
    if given.has("-I", "-i"):
        mark = given.last("-I") or given.last("-i") or "{}"
        for line in filter(None, map(str.strip, text.split("\n"))):
            machine.make_room(sum(len(word) + word.count(mark) * len(line) for word in command))
            _with_assignments(machine, [word.replace(mark, line) for word in command])
        return
    try:
        items = [REST] if given.has("-d", "-0", "-L") else shlex.split(text)
    except ValueError:
        items = [REST]
    size = int(n) if re.fullmatch(r"[1-9][0-9]{0,5}", n := given.last("-n")) else len(items) or 1
    for start in range(0, len(items), size):
        _with_assignments(machine, command + items[start : start + size])


def _find(machine: Machine, arguments: list[str]) -> None:
    if "-exec" in arguments:
        command = arguments[arguments.index("-exec") + 1 : -1]
        found = machine.holes.named("found")
        _with_assignments(machine, [word.replace("{}", found) for word in command])
    machine.write_unknown("find")


def script_in(machine: Machine, path: str) -> str | None:
    """The text of a program, if it is a shell script that can be read."""
    if "/" not in path:
        folders = machine.text_of("PATH").split(":")[:50] if path.endswith(".sh") else []
        known = [folder for folder in folders if folder and not has_hole(folder)]
        texts = (script_in(machine, f"{folder}/{path}") for folder in known)
        return next((text for text in texts if text is not None), None)
    if posixpath.splitext(path)[1] in (".py", ".pl", ".jar", ".rb", ".php"):
        return None
    text = machine.read_file(path)
    if text is None or is_hole(text.strip()):
        return None
    first_line = text[:200].partition("\n")[0]
    return (
        None if first_line[:2] == "#!" and not re.search(r"\b[a-z]{0,2}sh\b", first_line) else text
    )


TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("sh", "bash", "dash", "ksh", "zsh"), shell),
    **dict.fromkeys(("nohup", "setsid", "builtin", "unbuffer"), _wrapper()),
    "time": _wrapper("-f -o"),
    "timeout": _wrapper("-s|--signal -k|--kill-after", skipped=1),
    "nice": _wrapper("-n"),
    "ionice": _wrapper("-c -n"),
    "stdbuf": _wrapper("-i -o -e"),
    "command": _command,
    "exec": _exec,
    "env": _env,
    "sudo": _sudo,
    "su": _su,
    "runuser": _su,
    "flock": _flock,
    "sshpass": _sshpass,
    "ssh": _ssh,
    "source": _source,
    ".": _source,
    "xargs": _xargs,
    "find": _find,
}
