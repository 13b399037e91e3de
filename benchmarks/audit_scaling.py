"""Whether the time of a dependency audit grows linearly with the number of tasks.

Usage: python -m benchmarks.audit_scaling [TASKS], from the repository's root. Exits 1 if it does
not, or if a finding is wrong.

Each warehouse goes through the writer into SQLite, as one run of every task. What is timed is what
`recommend` does: loading from the store, and every check. It is the least CPU time of three audits,
at a tenth of the size and at full size, so linear growth is a factor of 10.
"""

import gc
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice

from airflow_ctrip_lineage.insights.dependencies import (
    clocks,
    snippets,
    timing,
)
from airflow_ctrip_lineage.insights.partitions import slices
from airflow_ctrip_lineage.store.opening import open_store
from tests.dependencies.random_warehouse import RandomWarehouse
from tests.dependencies.site import Site

# Quadratic growth would be 100. Caches and the garbage collector account for some excess over 10.
MAX_GROWTH = 15


def fill(site, made):
    tables = iter(made.tables.items())
    while batch := list(islice(tables, 500)):
        for partitions in {columns for _, columns in batch}:
            site.define(
                *(t for t, columns in batch if columns == partitions), partitions=partitions
            )
    site.run_all(made.dags)


def forget():
    """Each command starts with empty caches."""
    for module in (clocks, slices, snippets, timing):
        for value in vars(module).values():
            if hasattr(value, "cache_clear"):
                value.cache_clear()
    gc.collect()


def measure(tasks):
    made, times = RandomWarehouse(1, tasks), []
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_store(f"sqlite:///{folder}/lineage.db")) as store,
    ):
        fill(site := Site(store), made)
        for _ in range(3):
            forget()
            started = time.process_time()
            findings = site.audit(days=7)
            times.append(time.process_time() - started)
    found = {(one.kind, one.task, one.upstream) for one in findings if one.kind != "race"}
    wrong = found ^ {("missing", *pair) for pair in made.expected()}
    print(f"{made.size:8}{len(found):10}{len(wrong):8}{min(times):8.2f}", flush=True)
    return min(times), wrong


def main(tasks="20000"):
    print(f"{'tasks':>8}{'missing':>10}{'wrong':>8}{'CPU s':>8}")
    (small, small_wrong), (large, large_wrong) = measure(int(tasks) // 10), measure(int(tasks))
    print(f"growth {large / small:.1f}, at most {MAX_GROWTH}")
    return int(large / small > MAX_GROWTH or bool(small_wrong or large_wrong))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
