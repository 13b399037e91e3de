"""The settings that the writer follows."""

from __future__ import annotations

from dataclasses import dataclass

from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.names import fits_any
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.settings import Settings
from airflow_ctrip_lineage.writer.names.mapping import NameMapping

RESOLUTION_VERSION = 2
"""Rises when resolving a run gives records that an earlier release did not store."""


@dataclass(frozen=True, slots=True)
class Rules:
    namespace: str
    mapping: NameMapping
    retention: int
    adhoc_ttl: int
    schema_sources: tuple[str, ...]
    schema_timeout: float
    forwards: bool = False
    scheduled_users: tuple[str, ...] = ()
    scheduled_sources: tuple[str, ...] = ()

    @classmethod
    def from_settings(cls, settings: Settings) -> Rules:
        return cls(
            settings.namespace,
            NameMapping.parse(settings.name_mapping),
            round(settings.retention_days * DAY),
            round(settings.adhoc_ttl_days * DAY),
            settings.schema_sources,
            settings.schema_timeout,
            bool(settings.forward_to),
            settings.scheduled_users,
            settings.scheduled_sources,
        )

    def is_ad_hoc(self, report: Report) -> bool:
        return report.is_lone_query and not (
            _matches(report.user, self.scheduled_users)
            or _matches(report.source, self.scheduled_sources)
        )

    @property
    def naming_digest(self) -> str:
        """When this changes, stored runs lead to other nodes or jobs and are resolved again."""
        scheduled = (self.scheduled_users, self.scheduled_sources)
        return digest((RESOLUTION_VERSION, self.namespace, self.mapping, *scheduled))


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return bool(name) and fits_any(name.lower(), patterns)
