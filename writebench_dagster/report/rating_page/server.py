"""Serve the rating page to this machine only."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qs, urlsplit

from writebench_dagster.errors import InputError
from writebench_dagster.report.rating_page.desk import Desk, UnknownRating

HOST = "127.0.0.1"
_LARGEST_BODY = 20_000
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "outbox", "reading")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RatingServer(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int) -> None:
        super().__init__((HOST, port), _Handler)
        self.desk = desk
        self.turn = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    server: RatingServer
    timeout = 30

    def do_GET(self) -> None:
        address, desk = urlsplit(self.path), self.server.desk
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        answers: dict[str, Callable[[], Any]] = {
            "/api/about": desk.about,
            "/api/session": lambda: desk.session(query.get("rater", "")),
            "/api/draft": lambda: desk.draft(query.get("id", "")),
        }
        if self._refused():
            return
        if address.path in _FILES:
            name, kind = _FILES[address.path]
            self._send(HTTPStatus.OK, files(__package__).joinpath(name).read_bytes(), kind)
        elif address.path in answers:
            self._answer(answers[address.path], query.get("desk"))
        else:
            self._fail(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if self._refused():
            return
        try:
            size = int(self.headers.get("Content-Length", ""))
            rating = json.loads(self.rfile.read(size)) if 0 <= size <= _LARGEST_BODY else None
        except (ValueError, RecursionError):
            rating = None
        if self.path == "/api/rating" and self.headers.get_content_type() == "application/json":
            meant_for = rating.get("desk") if isinstance(rating, dict) else None
            self._answer(lambda: self.server.desk.save(rating), meant_for)
        else:
            self._fail(HTTPStatus.BAD_REQUEST, "Ratings are sent to /api/rating, as JSON.")

    def _refused(self) -> bool:
        """Another site that is open in the same browser may neither read drafts nor write ratings."""
        host = self.headers.get("Host", "")
        # Any port, so that an SSH tunnel works.
        is_local = host.partition(":")[0] in (HOST, "localhost")
        if is_local and self.headers.get("Origin") in (None, f"http://{host}"):
            return False
        self._fail(HTTPStatus.FORBIDDEN, f"Open the page at {self.server.url}")
        return True

    def _answer(self, work: Callable[[], Any], meant_for: object) -> None:
        """`meant_for` is the desk that the page was opened on, which a restart may have changed."""
        if meant_for not in (None, self.server.desk.id):
            message = (
                f"WriteBench now serves another suite or workspace ({self.server.desk.suite}). "
                "Start the earlier one again to go on, or reload to rate this one."
            )
            return self._fail(HTTPStatus.MISDIRECTED_REQUEST, message)
        try:
            with self.server.turn:
                value = work()
        except InputError as error:
            is_final = isinstance(error, UnknownRating)
            self._fail(HTTPStatus.BAD_REQUEST if is_final else HTTPStatus.CONFLICT, str(error))
        else:
            self._send(HTTPStatus.OK, json.dumps(value).encode())

    def _fail(self, status: HTTPStatus, message: str) -> None:
        self._send(status, json.dumps({"error": message}).encode())

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "application/json") -> None:
        headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(ConnectionError):  # the page was reloaded
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal stays quiet."""
