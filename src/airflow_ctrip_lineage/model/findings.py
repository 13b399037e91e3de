"""The kinds of fault that a dependency audit reports, the most urgent first."""

FINDING_KINDS = (
    "missing",
    "partial",
    "race",
    "dangling",
    "competing_writers",
    "no_producer",
    "needless",
)

RACE_DAYS = 7
"""How far back an audit looks for races, unless it is told."""
UNCHECKED = "unchecked"
"""Not a kind of finding, but a task can silence it like one."""
