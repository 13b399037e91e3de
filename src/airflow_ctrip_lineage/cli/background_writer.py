"""``write --follow`` as a child of ``serve``.

In a thread, compiled sqlglot would keep the interpreter from the requests for a whole script.
"""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from airflow_ctrip_lineage.cli.children import child_command

_SECONDS_BEFORE_A_RESTART = 2
_SECONDS_FOR_LAST_BATCH = 10

_log = logging.getLogger(__name__)


@contextmanager
def background_writer() -> Iterator[None]:
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=(stopping,), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep_running(stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            cause = f"exit code {_run(stopping)}"
        except OSError as error:
            cause = str(error)
        if not stopping.is_set():
            _log.warning("The writer has ended (%s), and will be started again.", cause)
            stopping.wait(_SECONDS_BEFORE_A_RESTART)


def _run(stopping: threading.Event) -> int:
    with subprocess.Popen(
        child_command(follow_parent),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as child:
        while child.poll() is None and not stopping.wait(0.5):
            pass
        try:
            child.communicate(timeout=_SECONDS_FOR_LAST_BATCH)
        except subprocess.TimeoutExpired:
            child.kill()
    return child.returncode


def follow_parent() -> None:
    """The child. Its input closes when the parent asks it to stop, and if the parent is killed."""
    from airflow_ctrip_lineage.cli.main import main

    def stop_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    sys.exit(main(["write", "--follow"]))
