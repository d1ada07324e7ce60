"""A schema registry for tests and benchmarks, written from Confluent's API reference."""

import json
import ssl
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

Document = dict[str, Any]
Answer = tuple[int, Document | bytes]


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]


@dataclass
class SchemaRegistry:
    """Listens on the loopback interface, and keeps its port and schemas when it is restarted."""

    tls: ssl.SSLContext | None = None
    authorization: str | None = None  # The header that it insists on.
    forced: Answer | None = None  # While set, the answer to every request.
    port: int = 0
    schemas: list[Document] = field(default_factory=list)  # An id is an index plus one.
    subjects: dict[str, list[int]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)
    _server: ThreadingHTTPServer | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def __enter__(self) -> "SchemaRegistry":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"

    def start(self) -> None:
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), _handler_for(self))
        if self.tls:
            server.socket = self.tls.wrap_socket(server.socket, server_side=True)
        self.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def register(self, subject: str, schema: Any, **more: Any) -> int:
        """`schema` is its text, or a document. `more` may give `references` and `schemaType`."""
        entry = _entry(
            {"schema": schema if isinstance(schema, str) else json.dumps(schema), **more}
        )
        with self._lock:
            if entry not in self.schemas:
                self.schemas.append(entry)
            number = self.schemas.index(entry) + 1
            if number not in self.subjects.setdefault(subject, []):
                self.subjects[subject].append(number)
        return number

    def latest(self, subject: str) -> str:
        return str(self.schemas[self.subjects[subject][-1] - 1]["schema"])

    def answer(self, request: Request, body: Document) -> Answer:
        self.requests.append(request)
        if self.forced:
            return self.forced
        if self.authorization not in (None, request.headers.get("Authorization")):
            return _failure(401, "Unauthorized")
        match request.method, [unquote(p) for p in urlsplit(request.path).path.split("/")[1:]]:
            case "GET", ["schemas", "ids", number]:
                if not 0 < int(number) <= len(self.schemas):
                    return _failure(40403, f"Schema {number} not found")
                return 200, self.schemas[int(number) - 1]
            case "POST", ["subjects", subject, "versions"]:
                return 200, {"id": self.register(subject, **body)}
            case _, ["subjects", subject, *_] if subject not in self.subjects:
                return _failure(40401, f"Subject '{subject}' not found.")
            case "GET", ["subjects", subject, "versions", version]:
                latest = len(self.subjects[subject])
                return self._version(subject, latest if version == "latest" else int(version))
            case "POST", ["subjects", subject]:
                held = [self.schemas[number - 1] for number in self.subjects[subject]]
                if _entry(body) not in held:
                    return _failure(40403, "Schema not found")
                return self._version(subject, held.index(_entry(body)) + 1)
        return _failure(404, "HTTP 404 Not Found")

    def _version(self, subject: str, version: int) -> Answer:
        if not 0 < version <= len(self.subjects[subject]):
            return _failure(40402, f"Version {version} not found.")
        number = self.subjects[subject][version - 1]
        place = {"subject": subject, "version": version, "id": number}
        return 200, {**place, **self.schemas[number - 1]}


def _entry(body: Document) -> Document:
    """As it is given back: without what is empty, or the default."""
    kept = ("schema", "references", "schemaType")
    return {key: body[key] for key in kept if body.get(key) and body[key] != "AVRO"}


def _failure(code: int, message: str) -> Answer:
    return int(str(code)[:3]), {"error_code": code, "message": message}


def _handler_for(registry: SchemaRegistry) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, dict(self.headers))
            status, answer = registry.answer(request, json.loads(body or "{}"))
            content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = serve

        def log_message(self, *_: Any) -> None:
            pass

    return Handler
