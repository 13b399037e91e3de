"""Follow lists, pipelines, branches and loops."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from airflow_ctrip_lineage.extract.shell.run import loops
from airflow_ctrip_lineage.extract.shell.run.arithmetic import calculate
from airflow_ctrip_lineage.extract.shell.run.commands import run_command
from airflow_ctrip_lineage.extract.shell.run.conditions import extended_test
from airflow_ctrip_lineage.extract.shell.run.expanding import pattern_of, text_of
from airflow_ctrip_lineage.extract.shell.run.machine import ARGUMENTS, FAILED, STATUS, Machine
from airflow_ctrip_lineage.extract.shell.run.patterns import glob_matches, is_glob
from airflow_ctrip_lineage.extract.shell.run.redirects import with_redirects
from airflow_ctrip_lineage.extract.shell.run.values import REST, has_hole, is_hole
from airflow_ctrip_lineage.extract.shell.syntax import nodes


def run(machine: Machine, node: nodes.Node) -> None:
    machine.spend(0)
    action = _EXPANDING.get(type(node))
    if action is None:
        _NESTING[type(node)](machine, node)
        return
    if machine.is_in_top_script:
        machine.line = getattr(node, "line", machine.line)
    machine.for_each_value(action, machine, node)


def _block(machine: Machine, block: nodes.Block) -> None:
    if not block.statements:
        machine.variables[STATUS] = 0
    for statement in block.statements:
        run(machine, statement)


def _negation(machine: Machine, node: nodes.Negation) -> None:
    run(machine, node.body)
    machine.for_each_value(_negate, machine)


def _negate(machine: Machine) -> None:
    status = machine.get(STATUS)
    machine.variables[STATUS] = None if status is None else int(not status)


def _pipeline(machine: Machine, pipeline: nodes.Pipeline) -> None:
    outer = machine.input
    try:
        for stage in pipeline.stages[:-1]:
            output = machine.captured(stage)
            if machine.input is not outer:
                machine.files.pop(machine.input, None)
            machine.input = machine.new_pipe(output)
        machine.in_subshell(run, machine, pipeline.stages[-1])
        machine.files.pop(machine.input, None)
    finally:
        machine.input = outer


def _on_status(machine: Machine, success: nodes.Node | None, failure: nodes.Node | None) -> None:
    status = machine.get(STATUS)
    if status is None:
        arms = [
            partial(_assuming, machine, 0, success),
            partial(_assuming, machine, FAILED, failure),
        ]
        machine.fork(arms)
    elif following := failure if status else success:
        run(machine, following)


def _assuming(machine: Machine, status: int, node: nodes.Node | None) -> None:
    machine.variables[STATUS] = status
    if node:
        run(machine, node)


def _chain(machine: Machine, chain: nodes.Chain) -> None:
    found = machine.found
    run(machine, chain.first)
    for sign, node in chain.rest:
        arms = (node, None) if sign == "&&" else (None, node)
        # A client is expected to succeed, so what follows it is no alternative to anything.
        is_expected = sign == "&&" and machine.found > found
        machine.doubt -= is_expected
        try:
            machine.for_each_value(_on_status, machine, *arms)
        finally:
            machine.doubt += is_expected


def _if(machine: Machine, node: nodes.If) -> None:
    for index, (condition, body) in enumerate(node.clauses):
        run(machine, condition)
        status = machine.variables[STATUS]
        if status == 0:
            run(machine, body)
            return
        if type(status) is not int:
            rest = nodes.If(node.clauses[index + 1 :], node.otherwise)
            machine.for_each_value(_on_status, machine, body, rest)
            return
    run(machine, node.otherwise)


def _case(machine: Machine, node: nodes.Case) -> None:
    subject = text_of(machine, node.subject)
    arms: list[Callable[[], object]] = []
    for index, item in enumerate(node.items):
        globs = [pattern_of(machine, pattern) for pattern in item.patterns]
        answers = [glob_matches(machine, glob, subject) for glob in globs]
        if True in answers:
            arms.append(partial(_items, machine, node, index))
            break
        if None in answers and is_hole(subject) and not any(map(_is_vague, globs)):
            arms += [partial(_knowing, machine, node, index, subject, glob) for glob in globs]
        elif None in answers:
            arms.append(partial(_items, machine, node, index))
    else:
        arms.append(partial(run, machine, nodes.NOTHING))
    if len(arms) == 1:
        arms[0]()
    else:
        machine.fork(arms)


def _is_vague(glob: str) -> bool:
    return is_glob(glob) or has_hole(glob)


def _items(machine: Machine, node: nodes.Case, index: int) -> None:
    run(machine, node.items[index].body)
    while node.items[index].ending == ";&" and index + 1 < len(node.items):
        index += 1
        run(machine, node.items[index].body)
    if node.items[index].ending == ";;&":
        run(machine, nodes.Case(node.line, node.subject, node.items[index + 1 :]))


def _knowing(machine: Machine, node: nodes.Case, index: int, hole: str, value: str) -> None:
    """In the arm ``a)`` of ``case $1``, ``$1`` is `a`."""
    part = node.subject.parts[0] if isinstance(node.subject, nodes.Parts) else None
    name, known = part.name if isinstance(part, nodes.Variable) else "", value
    narrowed: Any = known
    if name == "1" and type(arguments := machine.variables[ARGUMENTS]) is tuple:
        name, narrowed = ARGUMENTS, (known, *arguments[arguments[:1] != (REST,) :])
    elif machine.variables.get(name, hole) != hole or not name.isidentifier():
        name = ""
    before = machine.variables.get(name)
    machine.variables[name] = narrowed
    _items(machine, node, index)
    if machine.variables.get(name) is narrowed:
        machine.variables[name] = before


def _condition(machine: Machine, node: nodes.Condition) -> None:
    machine.is_testing = True
    try:
        machine.variables[STATUS] = extended_test(machine, node.words)
    finally:
        machine.is_testing = False


def _calculation(machine: Machine, node: nodes.Calculation) -> None:
    number = calculate(machine, text_of(machine, node.expression))
    machine.variables[STATUS] = None if number is None else int(not number)


def _definition(machine: Machine, node: nodes.Definition) -> None:
    machine.define(f"{node.name}()", (node.body, machine.is_in_top_script))
    machine.variables[STATUS] = 0


def _redirected(machine: Machine, node: nodes.Redirected) -> None:
    with_redirects(machine, node.redirects, run, machine, node.body)


def _broken(machine: Machine, node: nodes.Broken) -> None:
    where = "" if machine.is_in_top_script else f" on line {node.line} of what this command runs"
    machine.problem(f"shell syntax error{where}: {node.message}")
    machine.write_unknown("output")
    machine.variables[STATUS] = None


# These expand words, and so may have to run once for each value of a variable.
_EXPANDING: dict[type, Callable[[Machine, Any], None]] = {
    nodes.Command: run_command,
    nodes.Condition: _condition,
    nodes.Calculation: _calculation,
    nodes.Case: _case,
    nodes.For: loops.run_for,
    nodes.While: loops.run_while,
    nodes.Redirected: _redirected,
    nodes.Broken: _broken,
}
_NESTING: dict[type, Callable[[Machine, Any], None]] = {
    nodes.Block: _block,
    nodes.Subshell: lambda machine, node: machine.in_subshell(run, machine, node.body),
    nodes.Negation: _negation,
    nodes.Pipeline: _pipeline,
    nodes.Chain: _chain,
    nodes.If: _if,
    nodes.Definition: _definition,
}
