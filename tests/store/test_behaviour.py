"""The store protocol. Every store must pass all of this: add it to `tests/stores.py`."""

import random
import subprocess
import sys
from contextlib import closing

import pytest

from airflow_ctrip_lineage.model.graph import Direction, Edge, Evidence, Label, When
from airflow_ctrip_lineage.model.lineage import Kind, Node
from airflow_ctrip_lineage.store import matching
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Changes, Hop, Key, Record, WriterBusyError
from tests.stores import on_both_airflow_lines

pytestmark = on_both_airflow_lines

UP, DOWN = Direction.UPSTREAM, Direction.DOWNSTREAM
A, B, C = Node("db.a", "x"), Node("db.b", "x"), Node("db.c", "x")
NOW = When.as_of(1000)
AWKWARD = ["100%", "a_b", "o'neil\"; --", "back\\slash", "订单.金额", "a b", "😀", "é" * 500]
AWKWARD += ["${x}", "(p|q)*", "<1-9>@#&~", "line\u2028break"]


def edge(source, target, job="job", **fields):
    made = Edge(source, target, job, Label.WRITE, Kind.IDENTITY, "x", Evidence.RUN, False, 10)
    return made._replace(**fields)


def record(subject, time=0, id="", body="{}", shelf="shelf"):
    return Record(Key(shelf, subject, time, id), body)


def put_edges(store, *edges):
    tables = {e.target.table for e in edges}
    store.apply(Changes(incoming={t: [e for e in edges if e.target.table == t] for t in tables}))


class TestRecords:
    def test_come_back_in_key_order_from_their_own_shelf(self, store):
        wanted = [record("a", -5), record("a", 2, "B"), record("a", 2, "a"), record("b", 1)]
        store.apply(Changes(put=[*reversed(wanted), record("c"), record("a", shelf="other")]))
        assert store.records("shelf", ["b", "a", "missing", "a"]) == wanted
        assert (store.count("shelf"), store.count("other"), store.count("none")) == (5, 1, 0)

    def test_time_bounds_are_inclusive(self, store):
        store.apply(Changes(put=[record("a", 2**50 + time) for time in range(5)]))
        found = store.records("shelf", ["a"], since=2**50 + 1, until=2**50 + 3)
        assert [r.key.time - 2**50 for r in found] == [1, 2, 3]

    def test_a_key_holds_its_last_body(self, store):
        store.apply(Changes(put=[record("a", body="1")]))
        store.apply(Changes(put=[record("a", body="2"), record("a", body="3")]))
        assert store.records("shelf", ["a"]) == [record("a", body="3")]

    def test_the_parts_of_a_batch_apply_in_order(self, store):
        a, b, c = record("a"), record("b"), record("c")
        store.apply(
            Changes(put=[a, b], delete=[a.key, b.key], put_last=[b, c], delete_last=[c.key, a.key])
        )
        assert list(store.shelved("shelf")) == [b]

    def test_newest(self, store):
        store.apply(Changes(put=[record("a", 1), record("a", 3, "x"), record("a", 3, "y")]))
        store.apply(Changes(put=[record("b", 9)]))
        assert store.newest("shelf", "a", 2) == [record("a", 3, "y"), record("a", 3, "x")]

    def test_the_newest_of_several_subjects(self, store):
        store.apply(
            Changes(put=[record(subject, time) for subject in "abc" for time in range(400)])
        )
        store.apply(Changes(put=[record("d", 1)]))
        wanted = [record("a", 398), record("a", 399), record("c", 398), record("c", 399)]
        assert store.newest_of("shelf", ["d", "c", "a", "x", "a"], 2) == [*wanted, record("d", 1)]

    def test_the_shelves_that_hold_records_are_listed(self, store):
        put_edges(store, edge(A, B))
        store.apply(Changes(put=[record("a", shelf="two"), record("a", shelf="one")]))
        assert store.shelves() == ["one", "two"]

    def test_deleting_while_reading_a_shelf_skips_nothing(self, store):
        wanted = [record(f"s{n:04}") for n in range(1500)]
        store.apply(Changes(put=wanted))
        seen = []
        for found in store.shelved("shelf"):
            seen.append(found)
            if len(seen) % 300 == 0:
                store.apply(Changes(delete=[key for key, _ in seen[-300:]]))
        assert (seen, store.count("shelf")) == (wanted, 0)

    def test_a_shelf_of_many_pages_is_read_whole_and_in_order(self, store):
        wanted = [record(f"s{n // 2:04}", 2**50 + n, i) for n in range(2000) for i in "abc"]
        store.apply(Changes(put=wanted[::-1]))
        assert list(store.shelved("shelf")) == wanted
        assert store.records("shelf", [r.key.subject for r in wanted]) == wanted

    def test_long_records_of_a_shelf_come_whole_and_in_their_place(self, store):
        bodies = ["1", "订" * 70_000, "2", "x" * 70_000]
        wanted = [record("s", n, "id", body=body) for n, body in enumerate(bodies)]
        store.apply(Changes(put=wanted))
        assert list(store.shelved("shelf")) == wanted

    def test_a_shelf_is_searched_by_subject(self, store):
        subjects = ["dw.load_all", "dw.load", "LOAD", "LOAD2", "ods.load", "dw.x", "100%"]
        store.apply(Changes(put=[*map(record, subjects), record("load", shelf="other")]))

        def found(*words, limit=9):
            return [key.subject for key in store.search_shelf("shelf", words, limit)]

        assert found("load", limit=2) == ["dw.load", "ods.load"]
        assert found("load", "dw") == ["dw.load", "dw.load_all"]
        assert (found("_"), found("%"), found("none")) == (["dw.load_all"], ["100%"], [])
        assert (found(limit=1), found(limit=0)) == (["100%"], [])

    def test_a_large_body(self, store):
        store.apply(Changes(put=[record("a", body="订" * 3_000_000)]))
        assert store.records("shelf", ["a"])[0].body == "订" * 3_000_000


class TestEdges:
    def test_keep_every_field_and_are_found_from_both_ends(self, store):
        full = Edge(
            A, B, "j", Label.WRITE_TTL, Kind.AGGREGATION, "sum(x)", Evidence.SCAN, True, 1, 2**60
        )._replace(expires=2**61, holds_data=True)
        put_edges(store, full)
        assert store.edges([B], UP, NOW) == store.edges([A], DOWN, NOW) == [full]
        assert store.edges([A], UP, NOW) == store.edges([B], DOWN, NOW) == []

    def test_a_table_and_its_columns_are_different_nodes(self, store):
        tables = edge(Node("db.a"), Node("db.b"), kind=Kind.TABLE)
        put_edges(store, tables, edge(A, B))
        assert store.edges([Node("db.b")], UP, NOW) == [tables]
        assert sorted(store.history("db.b")) == sorted([tables, edge(A, B)])

    def test_dots_in_names_do_not_confuse_nodes(self, store):
        one, other = edge(A, Node("db.t", "a.b")), edge(B, Node("db.t.a", "b"))
        put_edges(store, one, other, edge(C, Node("db.t2", "a.b")))
        assert store.edges([one.target], UP, NOW) == store.history("db.t") == [one]

    def test_two_jobs_write_one_column(self, store):
        put_edges(store, edge(A, B, "one"), edge(A, B, "two"))
        assert sorted(e.job for e in store.edges([B], UP, NOW)) == ["one", "two"]

    def test_adhoc_edges_keep_their_flags_through_changes(self, store):
        live = edge(A, B, label=Label.WRITE_TTL, expires=When.now().clock + 10**12)
        expired = edge(C, B, label=Label.WRITE_TTL, expires=50)
        for holds_data in (True, False, True):
            wanted = [e._replace(holds_data=holds_data) for e in (live, expired)] + [edge(A, B)]
            put_edges(store, *wanted)
            assert sorted(store.history("db.b")) == sorted(wanted)
            assert store.edges([C], DOWN, When.as_of(20)) == [wanted[1]]

    def test_long_expressions_and_many_intervals(self, store):
        noise = random.Random(0).randbytes(100_000).hex()
        intervals = [edge(C, B, opened=n, closed=n + 1) for n in range(1000)]
        for wanted in ([edge(A, B, expression=noise), *intervals], [edge(A, B), intervals[0]]):
            put_edges(store, *wanted)
            assert sorted(store.history("db.b")) == sorted(wanted)
            assert store.edges([A], DOWN, NOW) == wanted[:1]

    def test_a_cycle(self, store):
        put_edges(store, edge(A, B), edge(B, A), edge(A, A))
        assert sorted(store.edges([A], UP, NOW)) == [edge(A, A), edge(B, A)]

    def test_applying_a_batch_again_doubles_nothing(self, store):
        for _ in range(2):
            put_edges(store, edge(A, B), edge(A, B))
        assert store.history("db.b") == [edge(A, B)]

    def test_incoming_replaces_only_that_tables_edges(self, store):
        put_edges(store, edge(A, B), edge(C, B), edge(B, C))
        put_edges(store, edge(A, B, expires=5000))
        assert store.history("db.b") == [edge(A, B, expires=5000)]
        store.apply(Changes(incoming={"db.b": []}))
        assert (store.history("db.b"), store.history("db.c")) == ([], [edge(B, C)])

    @pytest.mark.parametrize(
        ("moment", "expected"), [(9, []), (10, [A]), (19, [A]), (20, [C]), (29, [C]), (30, [])]
    )
    def test_a_point_in_time(self, store, moment, expected):
        put_edges(store, edge(A, B, closed=20), edge(C, B, opened=20, expires=30))
        assert [e.source for e in store.edges([B], UP, When.as_of(moment))] == expected

    def test_hops_and_links_are_those_of_the_visible_edges(self, store):
        put_edges(store, edge(A, B, expires=5000), edge(B, C, closed=20), edge(C, A, expires=30))
        assert store.hops([A, B, C], NOW) == [
            Hop(A, B, Label.WRITE, Kind.IDENTITY, Evidence.RUN, 5000)
        ]
        nodes = [A, B, C, Node("db.a"), Node("db.unknown")]
        assert (store.linked(nodes, DOWN, NOW), store.linked(nodes, UP, NOW)) == ({A}, {B})
        assert store.linked(nodes, UP, When.as_of(25)) == {A, B}

    def test_the_edges_to_tables_with_a_prefix(self, store):
        wanted = edge(A, Node("报表://b"))
        others = [edge(A, B), edge(B, Node("报表://c")), edge(A, Node("报表://d"), closed=20)]
        put_edges(store, wanted, *others)
        assert store.edges_to([A], "报表://", NOW) == [wanted]

    def test_all_edges_from_a_node_include_those_that_ended(self, store):
        wanted = [edge(A, B, closed=20), edge(A, C, expires=30), edge(A, C, opened=40)]
        put_edges(store, *wanted, edge(B, C))
        assert sorted(store.all_edges_from([A, Node("db.b")])) == sorted(wanted)

    def test_the_present_includes_changes_stamped_in_the_future(self, store):
        soon = When.now().clock + 60_000_000
        put_edges(store, edge(A, B, closed=soon), edge(C, B, opened=soon), edge(B, B, expires=99))
        assert [e.source for e in store.edges([B], UP, When.now())] == [C]

    def test_thousands_of_nodes_in_one_hop(self, store):
        targets = [Node("db.wide", f"c{n}") for n in range(2500)]
        put_edges(store, *(edge(A, target) for target in targets))
        assert len(store.edges(targets, UP, NOW)) == len(store.edges([A], DOWN, NOW)) == 2500

    def test_names_stay_text(self, store):
        edges = [edge(Node(n, n), Node(n, n + "2"), job=n, expression=n) for n in AWKWARD]
        put_edges(store, *edges)
        for stored in edges:
            assert store.edges([stored.source], DOWN, NOW) == [stored]
            assert store.history(stored.target.table) == [stored]


class TestNodes:
    def test_exist_while_listed_or_on_an_edge(self, store):
        table, unused = Node("db.b"), Node("db.b", "y")
        everything = [A, B, C, table, unused]
        store.apply(Changes(tables={"db.b": ["x", "y"]}, incoming={"db.b": [edge(A, B)]}))
        assert store.known(everything) == {A, B, table, unused}
        assert store.columns("db.b") == ["x", "y"]
        store.apply(Changes(tables={"db.b": []}))
        assert store.known(everything) == {A, B, table}
        store.apply(Changes(tables={"db.b": None}, incoming={"db.b": []}))
        assert store.known(everything) == set()

    def test_a_listed_column_outlives_its_edges(self, store):
        put_edges(store, edge(A, B))
        store.apply(Changes(tables={"db.b": ["x"]}))
        store.apply(Changes(incoming={"db.b": []}))
        assert store.known([A, B]) == {B}

    def test_search(self, store):
        tables = {"dw.order_item": ["order_id", "sku"], "dw.orders": ["id"], "ods.user": ["id"]}
        store.apply(Changes(tables=tables))

        def found(*words, columns=False, limit=9):
            return [str(node) for node in store.search(words, columns=columns, limit=limit)]

        assert found("order") == ["dw.orders", "dw.order_item"]
        assert found("item", "dw") == ["dw.order_item"]
        assert found(limit=1) == ["ods.user"]
        assert found("order", columns=True) == ["dw.order_item.order_id"]
        assert found("user", "id", columns=True) == found("user.i", columns=True) == ["ods.user.id"]

    def test_search_finds_parts_of_chinese_names_and_forgets_removed_ones(self, store):
        store.apply(Changes(tables={"dw.酒店订单": ["订单金额", "城市"], "dw.订单": []}))
        assert store.search(["店订"], columns=False, limit=9) == [Node("dw.酒店订单")]
        assert store.search(["酒店", "金"], columns=True, limit=9) == [
            Node("dw.酒店订单", "订单金额")
        ]
        store.apply(Changes(tables={"dw.订单": None}))
        assert store.search(["订单"], columns=False, limit=1) == [Node("dw.酒店订单")]

    def test_search_follows_the_ends_of_edges(self, store):
        put_edges(store, edge(A, B))
        assert store.search(["x"], columns=True, limit=9) == [A, B]
        assert store.search(["db"], columns=False, limit=9) == []
        put_edges(store, edge(C, B))
        assert store.search(["x"], columns=True, limit=9) == [B, C]

    def test_search_gives_the_shortest_of_all_that_match(self, store):
        pick = random.Random(0)

        def name(*sizes):
            return "".join(pick.choices("aab_.c", k=pick.choice(sizes)))

        tables = {
            name(2, 3, 4, 6): [name(1, 2, 3, 5, 30, 31, 33) for _ in "123"] for _ in range(60)
        }
        store.apply(Changes(tables=tables))
        nodes = {Node(table, column) for table in tables for column in ("", *tables[table])}
        ordered = sorted(nodes, key=lambda node: (len(node.table + node.column), node))
        for _ in range(60):
            words, limit = (
                [name(1, 2, 4) for _ in range(pick.randrange(3))],
                pick.choice((1, 3, 20)),
            )
            for columns in (False, True):
                wanted = [node for node in ordered if matching.matches(node, words, columns)]
                assert store.search(words, columns=columns, limit=limit) == wanted[:limit], words

    def test_search_words_are_not_patterns(self, store):
        store.apply(Changes(tables={name: [] for name in [*AWKWARD, "axb", "1000"]}))
        for name in AWKWARD:
            assert store.search([name], columns=False, limit=9) == [Node(name)]


class TestProcesses:
    def test_data_survives_reopening(self, store, store_url):
        put_edges(store, edge(A, B))
        with closing(open_store(store_url)) as again:
            assert again.history("db.b") == [edge(A, B)]

    def test_one_writer_at_a_time_while_readers_go_on(self, store, store_url):
        with closing(open_store(store_url)) as other:
            with store.writer_lock(0):
                put_edges(store, edge(A, B))
                assert other.history("db.b") == [edge(A, B)]
                with pytest.raises(WriterBusyError), other.writer_lock(0.1):
                    pass
            with other.writer_lock(0):
                other.apply(Changes(incoming={"db.b": []}))
        assert store.history("db.b") == []

    def test_a_killed_writer_frees_the_lock(self, store, store_url):
        program = (
            "import sys; from airflow_ctrip_lineage.store.opening import open_store\n"
            "with open_store(sys.argv[1]).writer_lock(0): print(flush=True); sys.stdin.read()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", program, store_url], **pipes) as holder:
            holder.stdout.readline()
            with pytest.raises(WriterBusyError), store.writer_lock(0):
                pass
            holder.kill()
        with store.writer_lock(30):
            put_edges(store, edge(A, B))
        assert store.history("db.b") == [edge(A, B)]
