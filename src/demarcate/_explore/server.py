"""Serve a page on loopback, to whoever has its token."""

import asyncio
import atexit
import html
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.server.auth_provider import AuthProvider
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.web import Finish, HTTPError
from tornado.websocket import WebSocketHandler

HOST = "127.0.0.1"
MOST_MESSAGE_BYTES = 16 * 2**20
_SECONDS_TO_CLOSE = 3


class _TokenAuth(AuthProvider):
    """Pages need the token. A websocket needs a signed session, which only such a page is given."""

    def __init__(self, token: str, refusal: str | None) -> None:
        self._token, self._refusal = token.encode(), refusal
        self.sockets = WeakSet[WebSocketHandler]()
        super().__init__()

    @property
    def get_user(self) -> Any:
        return self._check

    @property
    def login_url(self) -> str:
        return "/"

    def _check(self, handler: Any) -> str:
        given = handler.get_query_argument("token", "").encode()
        if isinstance(handler, WebSocketHandler):
            self.sockets.add(handler)
            return "owner"
        if secrets.compare_digest(given, self._token):
            return "owner"
        if self._refusal is None:
            raise HTTPError(403, reason="Open the whole address that demarcate printed")
        handler.set_status(403)
        handler.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        raise Finish(self._refusal)


class Page:
    """A page that is being served from a background thread. A notebook shows it inline.

    Attributes
    ----------
    url : its address, with the token
    """

    def __init__(self, build: Callable[[Any], Any], port: int = 0, refusal: str | None = None) -> None:
        """`refusal` is the HTML for a visitor who lacks the token."""
        token, started = secrets.token_urlsafe(24), Future[int]()

        def serve() -> None:
            try:
                asyncio.run(self._serve(build, _TokenAuth(token, refusal), port, started))
            except Exception as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=serve, daemon=True)
        self._thread.start()
        self.url = f"http://{HOST}:{started.result()}/?token={token}"
        atexit.register(self.stop)  # so that no tab starts a job while Python exits

    def wait(self, browser: bool = True) -> None:
        """Print the address, open it, and serve until Ctrl-C."""
        try:
            print(f"Serving {self.url}\nPress Ctrl-C to stop.", flush=True)
            if browser:
                threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()
            while self._thread.is_alive():
                self._thread.join(0.3)
        except KeyboardInterrupt:
            print("Stopped.")
        finally:
            self.stop()

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(5)

    def __enter__(self) -> "Page":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _repr_html_(self) -> str:
        look = 'title="demarcate" width="100%" height="860" style="border:0" allow="clipboard-write"'
        return f'<iframe src="{html.escape(self.url)}" {look}></iframe>'

    async def _serve(self, build: Callable[[Any], Any], auth: _TokenAuth, port: int, started: Future[int]) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        try:
            listener = socket.create_server((HOST, port))
        except (OSError, OverflowError) as error:
            raise OSError(f"Cannot serve on port {port}: {error}. Choose another, or leave it out.") from None
        listener.setblocking(False)
        port = listener.getsockname()[1]  # the allowed origins need it, so it is bound first
        application = BokehTornado(
            {"/": Application(FunctionHandler(build))},
            extra_websocket_origins=[f"{name}:{port}" for name in (HOST, "localhost")],
            auth_provider=auth,
            sign_sessions=True,
            log_function=lambda handler: None,  # each reload of the playground would print a refusal
            secret_key=secrets.token_bytes(32),
            websocket_max_message_size_bytes=MOST_MESSAGE_BYTES,
        )
        http = HTTPServer(application)
        http.add_sockets([listener])
        BaseServer(IOLoop.current(), application, http).start()
        started.set_result(port)
        await self._stopping.wait()
        http.stop()
        await http.close_all_connections()
        for websocket in list(auth.sockets):
            websocket.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CLOSE):
                await _other_tasks()


async def _other_tasks() -> None:
    """To end the loop before these would cut off messages that are on their way, and Python warns of each."""
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others)
