"""What an audit reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from airflow_ctrip_lineage.insights.dependencies.warehouse import Warehouse
from airflow_ctrip_lineage.model.findings import FINDING_KINDS
from airflow_ctrip_lineage.model.names import fits_any


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    task: str
    upstream: str | None
    tables: tuple[str, ...]
    message: str
    evidence: tuple[str, ...] = ()
    code: str = ""
    """Python to paste into the DAG of ``task``."""
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Further keys of its JSON."""

    @property
    def table(self) -> str | None:
        return self.tables[0] if self.tables else None

    @property
    def key(self) -> tuple[int, str, str, str]:
        """The same for the same fault in another audit. Findings are listed in its order."""
        table = "" if self.kind in ("missing", "partial") else self.table or ""
        return FINDING_KINDS.index(self.kind), self.task, self.upstream or "", table

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "task": self.task,
            "upstream": self.upstream,
            "tables": list(self.tables),
            "message": self.message,
            "evidence": list(self.evidence),
            "code": self.code or None,
            **self.details,
        }

    def lines(self) -> list[str]:
        code = [f"    {line}".rstrip() for line in self.code.splitlines()]
        return [
            f"{self.kind}: {self.message}",
            *(f"  {line}" for line in self.evidence),
            *(["", *code] if code else []),
        ]


def is_silenced(finding: Finding, warehouse: Warehouse) -> bool:
    """By its task. Either of two competing writers may do it."""
    sides = [(finding.task, finding.upstream or "")]
    if finding.kind == "competing_writers":
        sides += [(name, finding.task) for name in finding.details["writers"]]
    if sensor := finding.details.get("sensor"):
        sides.append((sensor, finding.upstream or ""))
    return any(_silences(warehouse, task, other, finding) for task, other in sides)


def _silences(warehouse: Warehouse, task: str, other: str, finding: Finding) -> bool:
    job, upstream = warehouse.tasks.get(task), warehouse.tasks.get(other)
    if job is None or not job.node.silenced:
        return False
    names = [finding.kind, other] if other else [finding.kind]
    if upstream:
        names.append(upstream.task_id if upstream.dag_id == job.dag_id else upstream.dag_id)
    return any(map(job.node.silences, names)) or (
        bool(finding.tables) and all(fits_any(t, job.node.silenced) for t in finding.tables)
    )
