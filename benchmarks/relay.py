"""An OpenAI-compatible endpoint on loopback whose answers come from files.

python -m benchmarks.relay FOLDER [--port 8765]

A request to /PART/v1 is written to FOLDER/PART/NAME.request.txt, and is answered with the text of
NAME.reply.txt once that is there. NAME is a hash of the request's words, so a rerun finds its replies.
"""

import argparse
import hashlib
import json
import re
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.5
_PATH = re.compile(r"(?:/([\w-]+))?/v1/chat/completions")


class Relay(ThreadingHTTPServer):
    request_queue_size = 1024  # a whole benchmark connects at once

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Exchange)
        self.folder = folder

    def reply_to(self, part: str, text: str) -> str:
        """Write the request out, and wait for its reply."""
        stem = self.folder / part / hashlib.sha256(text.encode()).hexdigest()[:12]
        stem.parent.mkdir(parents=True, exist_ok=True)
        if not (request := stem.with_suffix(".request.txt")).exists():
            request.write_text(text, encoding="utf-8")
        reply = stem.with_suffix(".reply.txt")
        while True:
            # A file that is still being written is empty, or has changed a moment later.
            with suppress(FileNotFoundError):
                if (seen := reply.read_bytes()).strip():
                    time.sleep(POLL_SECONDS / 10)
                    if reply.read_bytes() == seen:
                        return seen.decode(errors="replace")
            time.sleep(POLL_SECONDS)


class _Exchange(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not (path := _PATH.fullmatch(self.path)):
            return self._send(404, {"error": {"message": "Post to /v1/chat/completions, or under /PART."}})
        try:
            text = "\n\n".join(message["content"] for message in json.loads(body)["messages"])
        except (ValueError, LookupError, TypeError):
            return self._send(400, {"error": {"message": "Send JSON with messages of plain text."}})
        message = {"role": "assistant", "content": self.server.reply_to(path[1] or "", text)}
        self._send(200, {"choices": [{"message": message, "finish_reason": "stop"}]})

    def log_message(self, *_: Any) -> None:
        """Stay quiet, since the folder shows what came."""

    def _send(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        with suppress(ConnectionError):  # the client may have stopped waiting
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8765)
    given = parser.parse_args()
    with Relay(given.folder, given.port) as relay, suppress(KeyboardInterrupt):
        print(f"Serving http://127.0.0.1:{relay.server_port}/PART/v1 from {given.folder}", flush=True)
        relay.serve_forever()


if __name__ == "__main__":
    main()
