"""The reference pages have all that the code offers, and nothing else."""

import ast
import re

import pytest

from airflow_ctrip_lineage import dag_factories
from airflow_ctrip_lineage.cli.commands import COMMANDS
from airflow_ctrip_lineage.settings import OPTIONS
from tests.docs.manual import ROOT, sections

DOCS = ROOT / "docs"
PACKAGE = ROOT / "src/airflow_ctrip_lineage"


def flags_of(command):
    return {flag for flags, _ in command.arguments for flag in flags if flag.startswith("--")}


def commands_in(heading):
    names = re.findall(r"`([a-z][a-z -]*[a-z])`", heading)
    return [command for command in COMMANDS if command.name in names]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_a_command_has_a_section_with_each_of_its_options(command):
    found = sections(DOCS / "commands.md").items()
    (text,) = (text for heading, text in found if command in commands_in(heading))
    assert flags_of(command) - {"--format"} <= set(re.findall(r"--[a-z][a-z-]*", text))


def test_a_section_names_no_other_options():
    for heading, text in sections(DOCS / "commands.md").items():
        real = {"--format", "--help"}.union(*map(flags_of, commands_in(heading)))
        assert set(re.findall(r"--[a-z][a-z-]*", text)) <= real, heading


def test_every_setting_has_a_row_with_its_default():
    page = (DOCS / "settings.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", page, re.MULTILINE))
    assert rows.keys() == OPTIONS.keys()
    stated = {key: rows[key].strip(" `") for key, option in OPTIONS.items() if option.default}
    assert stated == {key: OPTIONS[key].default for key in stated}


def public_functions(body):
    return [f for f in body if isinstance(f, ast.FunctionDef) and not f.name.startswith("_")]


def hook_methods_and_factories():
    """From the source, because importing them would load Airflow."""
    for file in sorted(PACKAGE.glob("dag_factories/*.py")):
        functions = public_functions(ast.parse(file.read_text("utf-8")).body)
        yield from (function for function in functions if function.name in dag_factories.__all__)
    for file in sorted(PACKAGE.glob("hooks/*.py")):
        for node in ast.parse(file.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef) and re.fullmatch(r"LineageHook|\w+Calls", node.name):
                yield from public_functions(node.body)


@pytest.mark.parametrize("function", list(hook_methods_and_factories()), ids=lambda f: f.name)
def test_a_hook_method_or_dag_factory_is_listed_with_its_arguments(function):
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    listed = re.search(rf"`{function.name}\((.*?)\)`", page)
    assert listed
    arguments = {argument.arg for argument in function.args.args + function.args.kwonlyargs}
    assert arguments - {"self", "dag_id", "schedule"} <= set(re.findall(r"\w+", listed[1]))
