"""The server's half of RFC 6455, as far as a connector needs it. The standard library has none."""

import base64
import contextlib
import hashlib
import itertools
import socket
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler

MAX_MESSAGE = 4 << 20
ACCEPT_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
TEXT, CLOSE, PING, PONG = 0x1, 0x8, 0x9, 0xA
FINAL = 0x80
TOO_BIG = 1009


class WebSocket:
    """Takes over the connection of an HTTP request. One thread reads and writes."""

    def __init__(self, request: BaseHTTPRequestHandler, subprotocol: str) -> None:
        self.request = request
        self.timer: threading.Timer | None = None
        key = request.headers.get("Sec-WebSocket-Key", "") + ACCEPT_GUID
        request.send_response(101)
        request.send_header("Upgrade", "websocket")
        request.send_header("Connection", "Upgrade")
        request.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        request.send_header("Sec-WebSocket-Protocol", subprotocol)
        request.end_headers()
        request.close_connection = True

    def close_after(self, seconds: float | None) -> None:
        """Sets a time at which to hang up, or with None, clears it."""
        if self.timer:
            self.timer.cancel()
        if seconds is not None:
            self.timer = threading.Timer(seconds, self._hang_up)
            self.timer.start()

    def messages(self) -> Iterator[bytearray]:
        """Yields whole messages until the connection ends. It answers pings, or the host would drop the link."""
        message = bytearray()
        with contextlib.suppress(EOFError, OSError):
            while True:
                head, size = self._read(2)
                masked, size, opcode = size & 0x80, size & 0x7F, head & 0x0F
                if size >= 126:
                    size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
                if len(message) + size > MAX_MESSAGE:
                    self._write(CLOSE, TOO_BIG.to_bytes(2, "big"))
                    break
                mask = self._read(4) if masked else bytes(4)
                data = bytes(a ^ b for a, b in zip(self._read(size), itertools.cycle(mask), strict=False))
                if opcode == CLOSE:
                    self._write(CLOSE, data[:2])
                    break
                if opcode == PING:
                    self._write(PONG, data)
                elif opcode != PONG:
                    message += data
                    if head & FINAL:
                        yield message
                        message = bytearray()
        self.close_after(None)

    def send(self, text: str) -> None:
        with contextlib.suppress(OSError):  # the next read ends the link
            self._write(TEXT, text.encode())

    def _read(self, size: int) -> bytes:
        data = self.request.rfile.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _write(self, opcode: int, data: bytes) -> None:
        if len(data) < 126:
            size = bytes([len(data)])
        elif len(data) < 1 << 16:
            size = bytes([126]) + len(data).to_bytes(2, "big")
        else:
            size = bytes([127]) + len(data).to_bytes(8, "big")
        self.request.wfile.write(bytes([FINAL | opcode]) + size + data)

    def _hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self.request.connection.shutdown(socket.SHUT_RDWR)
