"""``doctor``."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress

from airflow_ctrip_lineage.cli.doctor import configuration, delivery, listener, spool, store
from airflow_ctrip_lineage.cli.doctor.findings import Finding, Status, fault, skipped
from airflow_ctrip_lineage.cli.doctor.site import Site
from airflow_ctrip_lineage.cli.errors import EXPECTED_ERRORS
from airflow_ctrip_lineage.cli.output import Line, flush_results, print_json, print_lines
from airflow_ctrip_lineage.settings import SettingError

Check = Callable[[Site], Iterator[Finding]]

# A check may use what an earlier one reached.
CHECKS: dict[str, Check] = {
    "settings": configuration.check_settings,
    "listener": listener.check_listener,
    "spool": spool.check_spool,
    "kafka": delivery.check_kafka,
    "store": store.check_store,
    "schema": store.check_format,
    "writer": delivery.check_writer,
    "forwarding": delivery.check_forwarding,
    "catalog": store.check_catalog,
    "hosts": configuration.check_hosts,
    "web": configuration.check_web,
}
_NEEDS = {
    "schema": ("store",),
    "writer": ("store", "kafka"),
    "forwarding": ("store", "kafka"),
    "catalog": ("store",),
}
_STYLES = {Status.OK: "green", Status.WARNING: "yellow", Status.FAULT: "bold red"}
_NAME_WIDTH, _STATUS_WIDTH = 12, 9


def doctor(arguments: Namespace) -> int:
    site = Site(max(arguments.timeout, 1))
    found: list[tuple[str, Finding]] = []
    chosen = {one for name in arguments.only or CHECKS for one in (name, *_NEEDS.get(name, ()))}
    for name in filter(chosen.__contains__, CHECKS):
        for finding in _findings(CHECKS[name], site, {told.message for _, told in found}):
            found.append((name, finding))
            if arguments.format != "json":
                print_lines(_lines(name, finding))
                flush_results()
    if site.store:
        with suppress(*EXPECTED_ERRORS):
            site.ask_server(site.store.close)
    faults = sum(finding.status is Status.FAULT for _, finding in found)
    if arguments.format == "json":
        checks = [{"check": name, **finding._asdict()} for name, finding in found]
        print_json({"faults": faults, "checks": checks})
    return int(bool(faults))


def _findings(check: Check, site: Site, told: set[str]) -> Iterator[Finding]:
    """Whatever goes wrong in one check, the others run."""
    try:
        yield from check(site)
    except SettingError as error:
        is_told = str(error) in told
        yield skipped("a setting is faulty") if is_told else fault(str(error), "Correct it.")
    except EXPECTED_ERRORS as error:
        yield fault(str(error), "Check that the server or disk works, or give a longer --timeout.")
    except Exception as error:  # its text may quote a secret
        remedy = "`ctrip-lineage status` may show the cause."
        yield fault(f"the check ended with {type(error).__name__}", remedy)


def _lines(name: str, finding: Finding) -> Iterator[Line]:
    status = (finding.status.value.ljust(_STATUS_WIDTH), _STYLES.get(finding.status, "dim"))
    yield [(name.ljust(_NAME_WIDTH), "bold"), status, finding.message]
    if finding.remedy:
        yield [" " * (_NAME_WIDTH + _STATUS_WIDTH), finding.remedy]
