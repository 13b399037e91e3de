"""Sizes past which input is refused."""

MIB = 1024 * 1024

MAX_SCRIPT_BYTES = 16 * MIB
MAX_EVENT_BYTES = 32 * MIB
MAX_NESTING = 200
# Names are index keys, and PostgreSQL refuses an index entry above about 2,700 bytes.
MAX_NAME_BYTES = 1000


def is_larger(text: str, most_bytes: int) -> bool:
    """As UTF-8. Only a text that is near the limit has to be encoded."""
    if len(text) <= most_bytes // 4:
        return False
    return len(text) > most_bytes or len(text.encode(errors="replace")) > most_bytes
