"""Read the files that a script names, from this host's disks or a checkout of another host's."""

from __future__ import annotations

import os
import posixpath
import socket
import stat
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from airflow_ctrip_lineage.extract.encodings import UnreadableFileError, decode
from airflow_ctrip_lineage.model.addresses import Address
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB
from airflow_ctrip_lineage.settings import RemoteFolder

_MAX_NAMES = 10_000


class LocalFiles:
    """It has the ``read_file`` and the ``list_folder`` of a shell script's surroundings."""

    def __init__(self, remote_folders: Iterable[RemoteFolder] = ()) -> None:
        # The deepest folder decides, and of two alike the one that names the host.
        self._folders = sorted(
            remote_folders, key=lambda one: (len(one.folder), bool(one.host)), reverse=True
        )

    def read(self, path: str, host: str = "") -> str | None:
        """The text, secrets and all, or None if there is no such file.

        :raises UnreadableFileError: which the shell's reader turns into a problem.
        """
        found = self.locate(path, host)
        return read_text(found) if found else None

    def list_folder(self, path: str, host: str) -> Sequence[str]:
        folder = self.locate(path, host)
        if folder is None:
            return ()
        with os.scandir(folder) as entries:
            names = [entry.name for entry in islice(entries, _MAX_NAMES + 1)]
        return names if len(names) <= _MAX_NAMES else ()

    def locate(self, path: str, host: str = "") -> Path | None:
        """Where the file is on this host. Another host's file is only ever found by the mapping."""
        host = host.rpartition("@")[2].lower()
        here = Path(path) if posixpath.isabs(path) and os.path.lexists(path) else None
        if not host:
            return here or self._mapped(path, host)
        # The mapping comes first, since a port of this host may lead to another.
        is_this_host = Address("ssh", host).is_loopback or host == socket.gethostname().lower()
        return self._mapped(path, host) or (here if is_this_host else None)

    def _mapped(self, path: str, host: str) -> Path | None:
        # Normalized first, so that `..` cannot lead out of the checkout.
        path = posixpath.normpath(path)
        path = path[1:] if path.startswith("//") else path
        for remote in self._folders:
            prefix = remote.folder.rstrip("/") + "/"
            if remote.host in ("", host) and f"{path}/".startswith(prefix):
                local = remote.checkout / path[len(prefix) :]
                if os.path.lexists(local):
                    return local
        return None


def read_text(path: Path) -> str:
    """Only of a regular file: reading a pipe or a device could block, or take another's input."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableFileError("it is not a regular file")
        with path.open("rb") as file:
            content = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise UnreadableFileError(error.strerror) from None
    if len(content) > MAX_SCRIPT_BYTES:
        raise UnreadableFileError(f"it is over the limit of {MAX_SCRIPT_BYTES // MIB} MiB")
    return decode(content)
