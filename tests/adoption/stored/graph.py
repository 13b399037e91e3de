"""Keep what this version writes to JanusGraph, for later versions to open.

Usage: python -m tests.adoption.stored.graph

It starts a server, imports this version's export, and adds the file `janusgraph/format-N.jsonl`:
a header, and then each vertex and edge. Both directions use plain Gremlin, and none of the store's
own scripts.
"""

import json
import os
import sys
from contextlib import closing
from tempfile import TemporaryDirectory
from unittest.mock import patch

from gremlin_python.driver.client import Client

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.store.janusgraph import pages, planning, tree_writes
from airflow_ctrip_lineage.store.janusgraph.address import GraphAddress
from airflow_ctrip_lineage.store.janusgraph.server import Server
from airflow_ctrip_lineage.store.janusgraph.vertices import id_prefix, scope
from servers.running import running_janusgraph
from tests.adoption.stored.freeze import FOLDER, OF_THIS_VERSION, at_its_time, run

GRAPHS = FOLDER / "janusgraph"
OF_THIS_FORMAT = GRAPHS / f"format-{pages.FORMAT}.jsonl"

_NAMESPACE = "sample"
# The writer's lock is left out, since it goes by the server's clock.
_OF_THE_LOCK = ("lineage_holder", "lineage_time")
_READ = """
def row = { element ->
    def values = [label: element.label()]
    element.properties().each {
        def value = it.value()
        values[it.key()] = it.key() == 'lineage_page' ? value.encodeBase64() as String : value
    }
    values
}
def vertices = g.V(ids).toList() + scopes.collectMany { g.V().has('lineage_scope', it).toList() }
def edges = vertices.collectMany { it.edges(Direction.OUT).toList() }
vertices.collect { [id: it.id()] + row(it) } +
    edges.collect { [source: it.outVertex().id(), target: it.inVertex().id()] + row(it) }
"""
_WRITE = """
for (row in rows) {
    def (id, label, source, target) = ['id', 'label', 'source', 'target'].collect { row.remove(it) }
    def element = id ? g.addV(label).property(T.id, id).next()
                     : g.V(source).next().addEdge(label, g.V(target).next())
    row.each { key, value ->
        element.property(key, key == 'lineage_page' ? value.decodeBase64() : value)
    }
}
g.tx().commit()
[]
"""


def _submit(client, script, **bindings):
    return client.submit(script, bindings, {"evaluationTimeout": 300_000}).all().result()


def header_of(file):
    return json.loads(file.read_text("utf-8").partition("\n")[0])


def restore_graph(file, url):
    """Into the URL's namespace, which only the ids and the index's scope depend on."""
    address, header = GraphAddress.parse(url), header_of(file)
    text = file.read_text("utf-8").replace(header["prefix"], id_prefix(address.namespace))
    text = text.replace(f'"{header["namespace"]}/', f'"{address.namespace}/')
    with closing(Client(address.endpoint, "g", pool_size=1)) as client:
        for rows in batched(map(json.loads, text.splitlines()[1:]), 25):
            _submit(client, _WRITE, rows=rows)


def freeze_graph(server_url):
    store = f"{server_url}?timeout=300&namespace={_NAMESPACE}"
    with (
        TemporaryDirectory() as home,
        patch.dict(os.environ, AIRFLOW_HOME=home, AIRFLOW__CTRIP_LINEAGE__STORE=store),
        at_its_time(OF_THIS_VERSION),
        # So that this small store also has the forms that long values take.
        patch.object(tree_writes, "_LONGEST_INLINE_BODY", 1000),
        patch.object(planning, "_LONGEST_PROPERTY", 350),
    ):
        run("init-store")
        run("import", OF_THIS_VERSION / "export.jsonl")
    prefix = id_prefix(_NAMESPACE)
    with closing(Server(GraphAddress.parse(store))) as server:
        stored = pages.Pages(server)
        numbers = range(stored.head(stored.stored_head()).next_number)
    ids = [f"{prefix}head", *(f"{prefix}page{number}" for number in numbers)]
    scopes = [scope(_NAMESPACE, columns) for columns in (False, True)]
    with closing(Client(server_url, "g", pool_size=1)) as client:
        found = _submit(client, _READ, ids=ids, scopes=scopes)
    rows = [{k: v for k, v in row.items() if k not in _OF_THE_LOCK} for row in found]
    header = {"answers": OF_THIS_VERSION.name, "namespace": _NAMESPACE, "prefix": prefix}
    lines = [header, *rows]
    GRAPHS.mkdir(exist_ok=True)
    OF_THIS_FORMAT.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    if OF_THIS_FORMAT.exists():
        sys.exit(f"{OF_THIS_FORMAT.name} is kept as it is; raise FORMAT to add another")
    with running_janusgraph() as server:
        freeze_graph(server.url)
