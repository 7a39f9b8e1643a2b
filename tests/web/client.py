"""An HTTP client that sends exactly the path and headers that it is given."""

import json
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

_BOUNDARY = "a-boundary-that-no-test-file-holds"


class Client:
    def __init__(self, address):
        self.address = address
        parts = urlsplit(address)
        self.port, self.root = parts.port, parts.path

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        path = path if path.startswith("/") else self.root + path
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        text = response.read().decode(errors="replace")
        connection.close()
        data = json.loads(text) if "json" in response.getheader("Content-Type", "") else None
        return SimpleNamespace(
            status=response.status, headers=response.headers, text=text, json=data
        )

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, path, headers=None, **fields):
        headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        return self.request("POST", path, urlencode(fields, doseq=True), headers)

    def upload(self, path, *files):
        """Post (name, bytes) pairs in the field `files`."""
        head = '--{}\r\nContent-Disposition: form-data; name="files"; filename="{}"\r\n\r\n'
        body = b"".join(
            head.format(_BOUNDARY, name).encode() + content + b"\r\n" for name, content in files
        )
        headers = {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}"}
        return self.request("POST", path, body + f"--{_BOUNDARY}--\r\n".encode(), headers)
