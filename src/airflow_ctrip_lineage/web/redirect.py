"""Leads from the page's address without its last slash to the page.

Airflow's own UI takes every address that no plugin is mounted at, so no route of ours can do it.
"""

from __future__ import annotations

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class AddSlash:
    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy may or may not have taken the root off the path.
        paths = (self._prefix, scope.get("root_path", "") + self._prefix)
        if scope["type"] == "http" and scope["path"] in paths:
            query = scope["query_string"].decode("latin-1")
            # Relative, so that it holds under whatever host and path the browser sees.
            target = f".{self._prefix}/{'?' if query else ''}{query}"
            await RedirectResponse(target)(scope, receive, send)
        else:
            await self._app(scope, receive, send)
