"""From a job file to the script that is sent and stored. Tasks run this, so it parses no SQL."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from airflow_ctrip_lineage.events.redaction import is_secret_name
from airflow_ctrip_lineage.extract.datax import lenient_json
from airflow_ctrip_lineage.extract.datax.parameters import Parameters
from airflow_ctrip_lineage.extract.datax.plugins import reduce_plugin
from airflow_ctrip_lineage.extract.datax.reduced import Job, Plugin
from airflow_ctrip_lineage.extract.datax.transformers import reduce_transformer
from airflow_ctrip_lineage.extract.encodings import with_plain_line_ends
from airflow_ctrip_lineage.extract.errors import JobError
from airflow_ctrip_lineage.extract.placeholders import has_variable, in_braces
from airflow_ctrip_lineage.extract.transfers.secrets import passwords_in
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB, is_larger
from airflow_ctrip_lineage.model.report import Script

ReadFile = Callable[[str], "str | None"]

_PARAMETER = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.A)
_PLUGIN_NAME = re.compile(r"[\w.-]{1,60}", re.A)
_YAML_START = re.compile(r"(?:job|core|common|entry|setting)\s*:(?:\s|$)")
_TOO_LARGE = f"the job is larger than {MAX_SCRIPT_BYTES // MIB} MiB"


def looks_like_job(text: str) -> bool:
    """Whether this is meant as a DataX or Addax job, even if it cannot be parsed."""
    if lenient_json.starts_an_object(text):
        key = r"""(?<![\w\\]){}["']?\s*:\s*[\[{{/]"""
    else:
        lines = (line.strip("\ufeff \t\r") for line in text[:100_000].split("\n"))
        first = next((line for line in lines if line and not line.startswith(("#", "---"))), "")
        if not _YAML_START.match(first):
            return False
        key = r"(?m)^[\s-]{{0,80}}\ufeff?{}\s*:"
    words = ("job", "content", "reader", "writer")
    present = [bool(re.search(key.format(word), text)) for word in words]
    return present[0] and any(present[1:])


def load_job(text: str) -> dict[str, Any]:
    """The whole job, secrets included.

    :raises JobError: if it is not an object in JSON or YAML.
    """
    if is_larger(text, MAX_SCRIPT_BYTES):
        raise JobError(_TOO_LARGE)
    text = _cleaned(text)
    if _is_json(text):
        document = lenient_json.parse(text)
    else:
        from airflow_ctrip_lineage.extract.datax import yaml_form

        document = yaml_form.parse(text)
    if not isinstance(document, dict):
        raise JobError("the text is not a DataX job: it has no job.content")
    return document


def datax_script(
    text: str,
    params: Mapping[str, object] | None = None,
    read_file: ReadFile | None = None,
    addax: bool = False,
) -> Script | None:
    """None if the job moves nothing.

    :param params: the ``-D`` properties.
    :param read_file: gives the text of the file in Addax's ``querySql: "@file"``.
    :param addax: Addax runs it. Without this, only Addax's own forms show that.
    :raises JobError: if the job could not run.
    """
    values = {str(name): _as_written(value) for name, value in (params or {}).items()}
    document = load_job(substitute(text, values))
    secrets = {value for name, value in values.items() if is_secret_name(name)}
    secrets = {s for s in secrets.union(_secrets_in(document)) if s and not has_variable(s)}
    job = Parameters(document, secrets).section("job")
    if not job.sections("content"):
        raise JobError("the text is not a DataX job: it has no job.content")
    if job.section("setting").flag("dryRun"):
        return None

    text, content = _cleaned(text), job.section("content")
    reader, writer = (_plugin(text, content, role) for role in ("reader", "writer"))
    listed = isinstance(document.get("job"), dict) and isinstance(
        document["job"].get("content"), list
    )
    if addax or not listed or not _is_json(text):
        reader, writer = (replace(p, connections=p.connections[:1]) for p in (reader, writer))
    transformers = tuple(
        reduce_transformer(name, _line_of(text, name), section.section("parameter"))
        for section in content.sections("transformer")
        for name in [_name_of(section)]
    )
    reduced = Job(_with_queries_read(reader, job, values, read_file), writer, transformers)
    return Script(msgspec.json.encode(reduced).decode(), language="datax")


def substitute(text: str, values: Mapping[str, str]) -> str:
    """Replace ``$k`` and ``${k}`` as DataX does: before parsing, and never by a blank value."""
    room = MAX_SCRIPT_BYTES - len(text)

    def value_of(found: re.Match[str]) -> str:
        nonlocal room
        value = values.get(found[1] or found[2], "")
        room -= len(value)
        if room < 0:
            raise JobError(_TOO_LARGE)
        return value if value.strip() else found[0]

    return _PARAMETER.sub(value_of, text) if values else text


def _as_written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _cleaned(text: str) -> str:
    # A lone surrogate, as from undecodable bytes in an argument, cannot be stored.
    return with_plain_line_ends(text.encode(errors="replace").decode())


def _is_json(text: str) -> bool:
    return lenient_json.first_mark(text) in ("{", "[", "/")


def _secrets_in(document: object) -> Iterator[str]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, str) and value.startswith("jdbc:"):
            yield from passwords_in(in_braces(value))
        elif isinstance(value, dict):
            for key, item in value.items():
                pending.append(item)
                if isinstance(item, str) and (str(key)[:1] == "*" or is_secret_name(str(key))):
                    yield in_braces(item)


def _name_of(section: Parameters) -> str:
    name = section.text("name")
    return name.lower() if _PLUGIN_NAME.fullmatch(name) else "unnamed"


def _line_of(text: str, word: str) -> int:
    found = re.search(rf"""["'\s]{re.escape(word)}\b""", text)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def _plugin(text: str, content: Parameters, role: str) -> Plugin:
    section = content.section(role)
    if not section.text("name"):
        raise JobError(f"the job has no {role} with a name", _line_of(text, "content"))
    name = _name_of(section)
    line = _line_of(text, name)
    plugin = reduce_plugin(name, line, section.section("parameter"), writes=role == "writer")
    connections = plugin.connections
    if any(c.tables for c in connections) and any(c.queries for c in connections):
        raise JobError(f"the {role} has both table and querySql, which DataX refuses", line)
    return plugin


def _with_queries_read(
    reader: Plugin, job: Parameters, values: Mapping[str, str], read_file: ReadFile | None
) -> Plugin:
    """A query whose file cannot be read stays as ``@``."""

    def query(text: str) -> str:
        if not text.startswith("@"):
            return text
        try:
            content = read_file(text[1:].strip()) if read_file else None
        except (OSError, ValueError):
            content = None
        if content is None:
            return "@"
        return job.without_secrets(in_braces(_cleaned(substitute(content, values))))

    connections = [replace(c, queries=tuple(map(query, c.queries))) for c in reader.connections]
    return replace(reader, connections=tuple(connections))
