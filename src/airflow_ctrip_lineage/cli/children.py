"""A server's long work, in processes where it cannot keep the interpreter from the requests."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from airflow_ctrip_lineage.settings import SettingError
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Store, StoreError

T = TypeVar("T")


def child_command(entry: Callable[[], None]) -> list[str]:
    """It runs ``entry`` on this process's path, where ``-m`` would put the working folder first."""
    call = f"import {entry.__module__} as m; m.{entry.__name__}()"
    return [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]; {call}", *sys.path]


class Children:
    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._stopped = threading.Lock(), False

    def run(self, work: Callable[[], T]) -> T:
        """The work is pickled, and goes through a pipe since it may hold a password."""
        request = pickle.dumps(work)
        with self._start() as child:
            try:
                answer, _ = child.communicate(request)
            finally:
                with self._lock:
                    self._running.discard(child)
        if child.returncode:
            raise StoreError(
                f"a process that read the store ended with code {child.returncode}; "
                "the server's log may say why"
            )
        result: T | Exception = pickle.loads(answer)
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for child in self._running:
                child.terminate()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise StoreError("the server is stopping")
            command = child_command(work_for_parent)
            try:
                child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            except OSError as error:
                raise StoreError(f"cannot start a process: {error.strerror}") from None
            self._running.add(child)
            return child


def on_store(url: str, work: Callable[[Store], T]) -> T:
    with closing(open_store(url)) as store:
        return work(store)


def work_for_parent() -> None:
    # Whatever else prints, such as Airflow's log, goes to standard error.
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        try:
            result = pickle.load(sys.stdin.buffer)()
        except (StoreError, SettingError) as error:
            result = error
        pickle.dump(result, answer)
