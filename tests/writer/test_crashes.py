"""A run that kills every writer becomes a dead letter, and killed writers alone make none."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Changes, StoreError
from airflow_ctrip_lineage.writer import batch, crashes
from airflow_ctrip_lineage.writer.writer import writing
from tests.warehouse import task
from tests.writer.histories import on_sqlite

EVENTS = [
    event
    for at, name in enumerate(("before", "deadly", "after"), 1)
    for event in (
        task(name, at / 10, state="START", run="r"),
        task(name, at, f"INSERT INTO {name} SELECT x FROM s", run="r"),
    )
]
KILLED_WRITER = """
import os, signal, sys
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.writer import batch
from tests.warehouse import Warehouse

batch.resolve = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
Warehouse(open_store(sys.argv[1])).send(sys.stdin.buffer.read())
"""


class Death(BaseException):
    """Nothing in the writer catches it, so it leaves the store as a killed process does."""


@pytest.fixture
def new_process(monkeypatch):
    """Sends events as a writer that has just started, and says whether it lived."""
    resolve = batch.resolve

    def send(warehouse, *events, dies_over=(), by=Death):
        def resolve_or_die(report, *rest):
            if report.task.task_id in dies_over:
                raise by
            return resolve(report, *rest)

        name = uuid.uuid4().hex
        monkeypatch.setattr(crashes, "_process", lambda pid: name)
        monkeypatch.setattr(batch, "resolve", resolve_or_die)
        try:
            warehouse.send(*events)
        except by:
            return False
        return True

    return send


def reasons(warehouse):
    return {one.source: one.reason for _, one in shelves.DEAD_LETTERS.items(warehouse.store)}


def marks_left(warehouse):
    return {name for name, _ in shelves.MARKS.items(warehouse.store)} & {"in hand", "suspects"}


def test_the_deadly_run_is_set_aside_and_can_be_replayed(warehouse, new_process):
    lived = [new_process(warehouse, *EVENTS, dies_over=["deadly"]) for _ in range(6)]
    assert lived == [False] * 5 + [True]
    assert reasons(warehouse) == {
        "dag.deadly": "the run could not be applied: CrashError: "
        "3 writers in a row crashed or were killed over it"
    }
    assert warehouse.tables() == ["dw.after", "dw.before", "dw.s"]
    assert not marks_left(warehouse)

    assert new_process(warehouse)
    with writing(warehouse.store, warehouse.rules, 0) as writer:
        writer.replay_dead_letters()
    assert (reasons(warehouse), warehouse.inputs("dw.deadly")) == ({}, ["dw.s"])


@pytest.mark.parametrize("deaths", [1, 2, 4])
def test_writers_that_are_killed_for_other_reasons_lose_nothing(tmp_path, new_process, deaths):
    with on_sqlite(tmp_path / "calm.db") as calm, on_sqlite(tmp_path / "killed.db") as killed:
        for _ in range(deaths):
            assert not new_process(killed, *EVENTS, dies_over=["before"])
        assert new_process(killed)
        calm.feed(*EVENTS)
        assert killed.snapshot() == calm.snapshot()


def test_ctrl_c_is_no_crash(tmp_path, new_process):
    with on_sqlite(tmp_path / "lineage.db") as warehouse:
        for _ in range(3):
            assert not new_process(warehouse, EVENTS[1], dies_over=["before"], by=KeyboardInterrupt)
        assert new_process(warehouse)
        assert (reasons(warehouse), warehouse.inputs("dw.before")) == ({}, ["dw.s"])


def test_a_broken_installation_is_no_runs_doing(tmp_path, new_process, monkeypatch):
    with on_sqlite(tmp_path / "lineage.db") as warehouse:
        with monkeypatch.context() as broken:
            broken.setitem(sys.modules, batch.__name__, None)
            for _ in range(4):
                assert not new_process(warehouse, EVENTS[1], by=ImportError)
        assert new_process(warehouse)
        assert (reasons(warehouse), warehouse.inputs("dw.before")) == ({}, ["dw.s"])


def test_a_store_that_is_not_ready_is_no_crash(tmp_path, new_process):
    with on_sqlite(tmp_path / "lineage.db") as warehouse:
        importing = shelves.UPKEEP.record(shelves.Upkeep(importing="a file"), "")
        warehouse.store.apply(Changes(put=[importing]))
        for _ in range(7):
            with pytest.raises(StoreError, match="has not finished"):
                new_process(warehouse, *EVENTS)
        assert (reasons(warehouse), marks_left(warehouse)) == ({}, set())


@pytest.mark.servers
@pytest.mark.once
def test_real_processes_that_die_over_a_run(tmp_path):
    with on_sqlite(tmp_path / "lineage.db") as warehouse:
        command = [sys.executable, "-c", KILLED_WRITER, warehouse.store.name]
        event, root = json.dumps(EVENTS[3]).encode(), Path(__file__).parents[2]
        codes = [subprocess.run(command, input=event, cwd=root).returncode for _ in range(4)]
        assert codes == [-9, -9, -9, 0]
        assert list(reasons(warehouse)) == ["dag.deadly"]
