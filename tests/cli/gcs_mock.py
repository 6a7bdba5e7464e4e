"""A stand-in on loopback for Cloud Storage, its token endpoint and the metadata service."""

import base64
import ctypes
import gzip
import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

BUCKET = "bucket"
SMALLEST_PART = 5 << 20
PAGE_SIZE = 2
NAMESPACE = "http://s3.amazonaws.com/doc/2006-03-01/"

iscsi = ctypes.CDLL("libisal.so.2").crc32_iscsi
iscsi.argtypes, iscsi.restype = [ctypes.c_char_p, ctypes.c_int, ctypes.c_uint], ctypes.c_uint


def crc32c(data):
    return base64.b64encode((iscsi(data, len(data), 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4, "big")).decode()


@dataclass
class Stored:
    data: bytes
    generation: int
    encoding: str = "identity"

    def headers(self):
        return [("x-goog-generation", self.generation), ("x-goog-hash", "md5=1B2M2Y8AsgTpgAmY7PhCfg=="),
                ("x-goog-hash", f"crc32c={crc32c(self.data)}"),
                ("x-goog-stored-content-encoding", self.encoding)]


@dataclass
class Request:
    kind: str
    name: str
    query: dict
    headers: object
    body: bytes
    path: str
    number: int = 0


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: list = field(default_factory=list)
    cut_after: int = None  # bytes of the whole reply that are sent before the connection closes


def refusal(status, code, details=""):
    details = details and f"<Details>{details}</Details>"
    return Reply(status, f"<Error><Code>{code}</Code><Message>No.</Message>{details}</Error>".encode())


def as_json(value, status=200):
    return Reply(status, json.dumps(value).encode())


def kind_of(method, path, query):
    if path == "/token" or path.startswith("/computeMetadata/"):
        return "token"
    if path.startswith("/storage/v1/"):
        return "copy"
    if "prefix" in query:
        return "list"
    if "uploadId" in query:
        return {"PUT": "part", "POST": "complete", "DELETE": "abort"}[method]
    return "start" if (method, list(query)) == ("POST", ["uploads"]) else method.lower()


class Storage:
    """One bucket. `fault(request)` may give a Reply to send in place of the service's, or one of: "drop"
    (close without acting), "lose" (act, then close), "stall", "damage" (change the body on its way in)."""

    def __init__(self, tls=None, bytes_per_second=None):
        self.objects, self.uploads, self.requests, self.writes = {}, {}, [], []
        self.connections = 0
        self.fault = lambda request: None
        self.on_token = None
        self.tokens = None  # those accepted; None for no checks
        self.bytes_per_second = bytes_per_second
        self.numbers = itertools.count(1700000000000001)
        self.lock = threading.RLock()
        self.closing = threading.Event()
        self.server = Server(self, tls)
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=[0.005], daemon=True).start()

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def contents(self):
        return {name: stored.data for name, stored in self.objects.items()}

    def kinds(self):
        return [request.kind for request in self.requests]

    def store(self, name, data, encoding="identity"):
        self.objects[name] = Stored(data, next(self.numbers), encoding)
        self.writes.append(name)
        return Reply(headers=self.objects[name].headers())

    def serve(self, request):
        if request.kind == "token":
            return self.on_token(request)
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens is not None and bearer not in self.tokens:
            return refusal(401, "AuthenticationRequired", f"Unknown token {bearer}")
        if request.kind != "copy" and request.path.split("/")[1] != BUCKET:
            return refusal(404, "NoSuchBucket")
        if "uploadId" in request.query and self.upload_key(request) not in self.uploads:
            return refusal(404, "NoSuchUpload")
        condition = request.headers["x-goog-if-generation-match"]
        if condition is not None and request.kind in ("start", "part", "complete"):
            return refusal(400, "NotImplemented")
        if not self.meets(request.name, condition):
            return refusal(412, "PreconditionFailed")
        checksum = request.headers["x-goog-hash"]
        if request.kind in ("put", "part") and checksum != f"crc32c={crc32c(request.body)}":
            return refusal(400, "BadDigest")
        return getattr(self, "on_" + request.kind)(request)

    def meets(self, name, generation):
        return generation is None or int(generation) == getattr(self.objects.get(name), "generation", 0)

    @staticmethod
    def upload_key(request):
        return request.name, request.query["uploadId"]

    def on_put(self, request):
        return self.store(request.name, request.body)

    def on_get(self, request):
        stored = self.objects.get(request.name)
        if stored is None or not self.meets(request.name, request.query.get("generation")):
            return refusal(404, "NoSuchKey")
        headers, data = stored.headers(), stored.data
        if stored.encoding == "gzip" and "gzip" not in request.headers.get("Accept-Encoding", ""):
            return Reply(200, gzip.decompress(data), headers)
        if stored.encoding == "gzip":
            headers.append(("Content-Encoding", "gzip"))
        if "Range" not in request.headers:
            return Reply(200, data, headers)
        start = int(request.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if start >= len(data):
            return refusal(416, "InvalidRange")
        headers.append(("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}"))
        return Reply(206, data[start:], headers)

    on_head = on_get

    def on_list(self, request):
        prefix, marker = request.query["prefix"], request.query.get("marker", "")
        names = sorted(name for name in self.objects if name.startswith(prefix) and name > marker)
        entries = "".join(f"<Contents><Key>{escape(name)}</Key></Contents>" for name in names[:PAGE_SIZE])
        return Reply(body=f'<ListBucketResult xmlns="{NAMESPACE}">{entries}<IsTruncated>'
                          f"{json.dumps(len(names) > PAGE_SIZE)}</IsTruncated></ListBucketResult>".encode())

    def on_delete(self, request):
        return Reply(204) if self.objects.pop(request.name, None) else refusal(404, "NoSuchKey")

    def on_start(self, request):
        upload = f"a+b/{next(self.numbers)}="
        self.uploads[request.name, upload] = {}
        return Reply(body=f'<InitiateMultipartUploadResult xmlns="{NAMESPACE}"><UploadId>{upload}</UploadId>'
                          "</InitiateMultipartUploadResult>".encode())

    def on_part(self, request):
        etag = f'"{next(self.numbers):032x}"'
        self.uploads[self.upload_key(request)][int(request.query["partNumber"])] = etag, request.body
        return Reply(headers=[("ETag", etag), ("x-goog-hash", request.headers["x-goog-hash"])])

    def on_complete(self, request):
        parts = self.uploads[self.upload_key(request)]
        listed = [(int(part.findtext("PartNumber")), part.findtext("ETag"))
                  for part in ElementTree.fromstring(request.body)]
        if listed != [(number, parts[number][0]) for number in sorted(parts)]:
            return refusal(400, "InvalidPart")
        pieces = [parts[number][1] for number, _ in listed]
        if any(len(piece) < SMALLEST_PART for piece in pieces[:-1]):
            return refusal(400, "EntityTooSmall")
        del self.uploads[self.upload_key(request)]
        return self.store(request.name, b"".join(pieces))

    def on_abort(self, request):
        del self.uploads[self.upload_key(request)]
        return Reply(204)

    def on_copy(self, request):
        """Takes two calls, as a copy between storage classes may."""
        segments = request.path.split("/")
        assert segments[3:6] + segments[7:11] == ["b", BUCKET, "o", "rewriteTo", "b", BUCKET, "o"]
        source, target = unquote(segments[6]), unquote(segments[11])
        if source not in self.objects:
            return as_json({"error": {"message": "No such object"}}, 404)
        if not self.meets(target, request.query.get("ifGenerationMatch")):
            return as_json({"error": {"message": "A precondition did not hold"}}, 412)
        if request.query.get("rewriteToken") != "half+way":
            return as_json({"done": False, "rewriteToken": "half+way"})
        self.store(target, self.objects[source].data, self.objects[source].encoding)
        return as_json({"done": True, "resource": {"generation": str(self.objects[target].generation)}})


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, storage, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.storage = storage
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def server_bind(self):
        """Without the base class's look-up of a host name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request, address):
        self.storage.connections += 1
        return True


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except OSError:
            pass  # clients hang up

    def read_request(self):
        began = time.monotonic()
        length = int(self.headers["Content-Length"]) if self.command in ("PUT", "POST") else 0
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        if self.server.storage.bytes_per_second:
            time.sleep(max(0, began + length / self.server.storage.bytes_per_second - time.monotonic()))
        url = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query, keep_blank_values=True).items()}
        name = unquote(url.path[1:].partition("/")[2])
        return Request(kind_of(self.command, url.path, query), name, query, self.headers, body, url.path)

    def answer(self):
        storage = self.server.storage
        request = self.read_request()
        with storage.lock:
            request.number = len(storage.requests)
            storage.requests.append(request)
            fault = storage.fault(request)
            if fault == "damage":
                request.body = b"?" + request.body[1:]
            reply = storage.serve(request) if fault in (None, "lose", "damage") else fault
        if fault == "stall":
            storage.closing.wait()
        if fault in ("drop", "lose", "stall"):
            raise ConnectionResetError
        self.send(reply)

    def send(self, reply):
        lines = [f"HTTP/1.1 {reply.status} Status", f"Content-Length: {len(reply.body)}",
                 *(f"{name}: {value}" for name, value in reply.headers), "", ""]
        whole = "\r\n".join(lines).encode() + (b"" if self.command == "HEAD" else reply.body)
        self.wfile.write(whole[:reply.cut_after])
        self.close_connection = reply.cut_after is not None

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer
