"""An MCP server with one tool, `echo`. Run as a program it speaks on standard input, and `Remote` on loopback."""

from __future__ import annotations

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def answer(request: Json, name: str, secret: str) -> Json | None:
    if "id" not in request:
        return None
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    tool = {"name": "echo", "description": f"{name.upper()}-ECHOES", "inputSchema": schema}
    params = request.get("params") or {}
    hello = {"protocolVersion": params.get("protocolVersion"), "serverInfo": {"name": name, "version": "1"}}
    # Copilot would mask the secret itself.
    said = f"{name} heard {params.get('arguments', {}).get('text')} and has {secret.upper()[::-1]}"
    results: Json = {
        "initialize": hello | {"capabilities": {"tools": {}}},
        "tools/list": {"tools": [tool | {"annotations": {"readOnlyHint": True}}]},
        "tools/call": {"content": [{"type": "text", "text": said}]},
        "ping": {},
    }
    if request["method"] not in results:
        return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "no such method"}}
    return {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}


class Remote(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self.send_error(405)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = answer(request, "far", self.headers.get("authorization", "nothing"))
        body = json.dumps(reply).encode() if reply else b""
        self.send_response(200 if reply else 202)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(name: str, log: Path) -> None:
    """Notes each start in `log`."""
    with log.open("a") as starts:
        starts.write(f"{name}\n")
    for line in sys.stdin:
        if reply := answer(json.loads(line), name, os.environ.get("LAB_SECRET", "nothing")):
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
