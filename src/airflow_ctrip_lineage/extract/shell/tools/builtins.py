"""Builtins that change the flow, the arguments or the variables."""

from __future__ import annotations

import re
import shlex

from airflow_ctrip_lineage.extract.shell.run.arithmetic import calculate
from airflow_ctrip_lineage.extract.shell.run.branches import Jump
from airflow_ctrip_lineage.extract.shell.run.conditions import bracket, test
from airflow_ctrip_lineage.extract.shell.run.machine import (
    ARGUMENTS,
    STATUS,
    Machine,
    Tool,
)
from airflow_ctrip_lineage.extract.shell.run.scripts import run_text
from airflow_ctrip_lineage.extract.shell.run.splitting import (
    Fields,
    separator_pattern,
    separators,
    white_in,
)
from airflow_ctrip_lineage.extract.shell.run.values import REST, Array, has_hole, is_hole
from airflow_ctrip_lineage.extract.shell.run.variables import key_in
from airflow_ctrip_lineage.extract.shell.tools.options import Options

_SET = Options("-o +o", stops=True, signed=True)
_READ = Options("-a -d -n -N -p -t -u -i")
_MAPFILE = Options("-d -n -O -s -u -C -c")


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else None


def _leave(machine: Machine, arguments: list[str], target: object) -> int:
    if arguments:
        status = _number(arguments[0])
        machine.variables[STATUS] = None if status is None else status % 256
    raise Jump(target)


def _exit(machine: Machine, arguments: list[str]) -> int:
    return _leave(machine, arguments, machine.process.exit)


def _return(machine: Machine, arguments: list[str]) -> int:
    function = machine.process.function
    return _leave(machine, arguments, function) if function else 1


def _leave_loop(machine: Machine, arguments: list[str], which: int) -> int:
    loops = machine.process.loops
    if not loops:
        return 0
    levels = max(1, _number("".join(arguments[:1])) or 1)
    return _leave(machine, ["0"], loops[-min(levels, len(loops))][which])


def _shift(machine: Machine, arguments: list[str]) -> int | None:
    count, given = _number(arguments[0]) if arguments else 1, machine.get(ARGUMENTS)
    if count is None or REST in given[:count]:
        machine.variables[ARGUMENTS] = (REST,)
        return None
    if not 0 <= count <= len(given):
        return 1
    machine.spend(4 * len(given))
    machine.variables[ARGUMENTS] = given[count:]
    return 0


def _set(machine: Machine, arguments: list[str]) -> int:
    options, operands = _SET.read(arguments)
    for name, value in options:
        if name[1:] == "a" or value == "allexport":
            machine.process.exports_all = name[0] == "-"
    if operands[:1] == ["-"] and "--" not in arguments:  # which also ends the options
        operands = operands[1:]
    if operands or "--" in arguments:
        is_open = len(operands) == 1 and is_hole(operands[0])
        machine.variables[ARGUMENTS] = (REST,) if is_open else tuple(operands)
    return 0


def _unset(machine: Machine, arguments: list[str]) -> int:
    for word in arguments:
        name, bracket_sign, index = word.partition("[")
        if not name.isidentifier():
            continue
        if "-f" in arguments:
            machine.variables.pop(f"{name}()", None)
        elif not bracket_sign:
            machine.variables[name] = Array({})  # has no value, and none from the environment
        elif type(array := machine.get(name)) is Array:
            gone = key_in(machine, array, index[:-1])
            machine.spend(40 * len(array.items))
            items = {key: item for key, item in array.items.items() if key != gone}
            machine.variables[name] = Array(items, array.is_associative)
    return 0


def _let(machine: Machine, arguments: list[str]) -> int | None:
    numbers = [calculate(machine, argument) for argument in arguments] or [0]
    return None if numbers[-1] is None else int(not numbers[-1])


def _eval(machine: Machine, arguments: list[str]) -> int:
    run_text(machine, machine.checked(" ".join(arguments)))
    return machine.KEPT


def _alias(machine: Machine, arguments: list[str]) -> int:
    """In a script, bash ignores aliases unless this option is set."""
    if any("expand_aliases" in source for source in machine.process.sources):
        for name, sign, text in (word.partition("=") for word in arguments):
            if sign:
                machine.variables[f"alias {name}"] = text
    return 0


def run_alias(machine: Machine, text: str, arguments: list[str]) -> int:
    key = f"alias {arguments[0]}"
    machine.variables[key] = None  # its text may start with its own name
    try:
        return _eval(machine, [text, shlex.join(arguments[1:])])
    finally:
        machine.variables[key] = text


def _trap(machine: Machine, arguments: list[str]) -> int:
    text, *signals = arguments[arguments[:1] == ["--"] :] or [""]
    machine.process.traps |= dict.fromkeys(signals, "" if text.startswith("-") else text)
    return 0


def _read(machine: Machine, arguments: list[str]) -> int | None:
    given = _READ.read(arguments)
    names = given.all("-a") or given.operands or ["REPLY"]
    content = None if given.has("-u", "-n", "-N") else machine.peek_input()
    delimiter = given.last("-d", "\n")[:1] or "\0"
    line, ending, rest = (content or "").partition(delimiter)
    if content is None or is_hole(line.strip()):
        for name in filter(str.isidentifier, names):
            hole = machine.holes.named(name)
            machine.variables[name] = Array({0: hole}) if given.has("-a") else hole
        return None
    characters = separators(machine)
    machine.leave_input(rest)
    line = line if given.has("-r") else re.sub(r"\\(.)", r"\1", line)
    if given.has("-a"):
        fields = Fields(machine)
        fields.add(line, False)
        _store(machine, names[0], Array(dict(enumerate(fields.finished()))))
    elif not given.operands:
        machine.assign("REPLY", line)
    else:
        _distribute(machine, line, names, characters)
    return int(not ending)


def _distribute(machine: Machine, line: str, names: list[str], characters: str) -> None:
    line, pattern = line.strip(white_in(characters)), separator_pattern(characters)
    values = pattern.split(line, len(names) - 1)[::2] if len(names) > 1 else [line]
    for index, name in enumerate(names):
        missing = machine.holes.named(name) if has_hole(line) else ""
        _store(machine, name, values[index] if index < len(values) else missing)


def _store(machine: Machine, name: str, value: str | Array) -> None:
    if name.isidentifier():
        machine.assign(name, value)


def _mapfile(machine: Machine, arguments: list[str]) -> int:
    given = _MAPFILE.read(arguments)
    name = "".join(given.operands[:1]) or "MAPFILE"
    content = machine.take_input()
    if content is None or given.has("-d", "-n", "-O", "-s", "-u"):
        content = machine.holes.named(name)
    machine.spend(100 * content.count("\n"))
    _store(machine, name, Array(dict(enumerate(content.splitlines(not given.has("-t"))))))
    return 0


def _getopts(machine: Machine, arguments: list[str]) -> int | None:
    if len(arguments) < 2 or not arguments[1].isidentifier():
        return 2
    letters, name = arguments[:2]
    words = arguments[2:] or machine.get(ARGUMENTS)
    index = _number(machine.text_of("OPTIND", "1"))
    word = words[index - 1] if index and 0 < index <= len(words) else ""
    if index is None or REST in words[:index] or has_hole(word[:2]):
        machine.variables |= {name: machine.holes.named(name), "OPTIND": machine.holes.named("n")}
        machine.variables["OPTARG"] = machine.holes.output_of("option")
        return None
    if word[:1] != "-" or word in ("-", "--"):
        machine.variables |= {name: "?", "OPTIND": str(index + (word == "--"))}
        return 1
    place = min(machine.get("getopts place") or 1, len(word) - 1)
    letter, value = word[place], word[place + 1 :]
    is_done = not value or f"{letter}:" in letters
    if f"{letter}:" not in letters:
        letter, value = (letter, "") if letter in letters else ("?", letter)
    elif not value:
        index += 1
        missing = (":", letter) if letters[:1] == ":" else ("?", "")
        letter, value = (letter, words[index - 1]) if index <= len(words) else missing
    machine.variables |= {name: letter, "OPTARG": value, "OPTIND": str(index + is_done)}
    machine.variables["getopts place"] = 1 if is_done else place + 1
    return 0


TOOLS: dict[str, Tool] = {
    ":": lambda machine, arguments: 0,
    "alias": _alias,
    "true": lambda machine, arguments: 0,
    "false": lambda machine, arguments: 1,
    "[": bracket,
    "test": test,
    "exit": _exit,
    "logout": _exit,
    "return": _return,
    "break": lambda machine, arguments: _leave_loop(machine, arguments, 0),
    "continue": lambda machine, arguments: _leave_loop(machine, arguments, 1),
    "shift": _shift,
    "set": _set,
    "unset": _unset,
    "let": _let,
    "eval": _eval,
    "trap": _trap,
    "read": _read,
    "mapfile": _mapfile,
    "readarray": _mapfile,
    "getopts": _getopts,
}
