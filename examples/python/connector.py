"""An xAgent connector (protocol 4.3) in the standard library alone: it counts words.

    XAGENT_API_KEY=... XAGENT_PASSPHRASE=... python3 connector.py [port]

It listens on loopback. Logins live in memory, so after a restart users log in again.
"""

import hmac
import json
import os
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from websocket_server import WebSocket

Json = dict[str, Any]

CARD_ID = "example.words"
VERSION = "1.0.0"
PACKET_SCHEMA = "xagent.connector.packet/v1"
PROFILE = "xagent.tools.v1"
API_KEY = os.environ.get("XAGENT_API_KEY", "")
PASSPHRASE = os.environ.get("XAGENT_PASSPHRASE", "")
MAX_DEPTH = 64
MAX_CHANNELS = 10_000

CARD: Json = {
    "schema": "xagent.connector/v1",
    "protocol_version": "4.3",
    "connector_card_id": CARD_ID,
    "connector": {"name": "Words", "version": VERSION},
    "build": {"version": VERSION, "git_tag": "", "git_rev": "", "build_time": ""},
    "supports": {"user_channel_mode": "single", "profiles": [PROFILE]},
    "tools": [
        {
            "tool_id": "words_count",
            "title": "Count words",
            "description": "Counts the words in a text.",
            "effect": "read",
            "input_schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
        }
    ],
    "auth_flows": [
        {
            "id": "words_login",
            "type": "form",
            "title": "Log in",
            "fields": [
                {"name": "passphrase", "label": "Passphrase", "input_type": "password", "required": True, "secret": True}
            ],
        }
    ],
    "security": {"trust_level": "local", "api_key_required": True},
}
HEALTH: Json = {
    "status": "ok",
    "connector_card_id": CARD_ID,
    "connector_card_version": VERSION,
    "protocol_version": "4.3",
    "build": CARD["build"],
}

# A new id tells the host that the channels it knew are gone.
CONNECTOR_ID = secrets.token_hex(16)
logged_in: dict[str, bool] = {}


class Refusal(Exception):
    """A fault of protocol, identity, order or routing, sent as type "error"."""

    def __init__(self, code: str, message: str) -> None:
        self.error = {"code": code, "message": message}


class Failure(Refusal):
    """A failed operation, sent as the request's own ack."""


def equal(given: object, secret: str) -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def member(parent: Json, name: str) -> Json:
    value = parent.get(name, {})
    if not isinstance(value, dict):
        raise Refusal("invalid_packet", f"{name} must be an object")
    return value


def too_deep(value: object, levels: int = MAX_DEPTH) -> bool:
    children = list(value.values()) if isinstance(value, dict) else value
    return isinstance(children, list) and (levels == 0 or any(too_deep(c, levels - 1) for c in children))


def invoke(channel: str, call: Json) -> Json:
    if call.get("tool_id") != "words_count":
        raise Failure("tool_not_found", "this connector has only words_count")
    if not logged_in[channel]:
        raise Failure("connection_not_authenticated", "a login is needed")
    text = member(call, "arguments").get("text")
    if not isinstance(text, str):
        raise Failure("invalid_arguments", "text must be a string")
    return {"tool_id": "words_count", "result": {"words": len(text.split())}}


class Link:
    """One host's WebSocket."""

    def __init__(self, ws: WebSocket) -> None:
        self.ws = ws
        self.profiles: list[str] | None = None  # None until the hello
        self.open: set[str] = set()

    def serve(self) -> None:
        self.ws.close_after(10)
        for frame in self.ws.messages():
            try:
                request = json.loads(frame)
            except (ValueError, RecursionError):
                request = None
            if answer := self.answer(request if isinstance(request, dict) else {}):
                self.ws.send(json.dumps(answer))

    def answer(self, request: Json) -> Json | None:
        envelope = {name: value for name, value in request.items() if isinstance(value, str)}
        kind, channel = envelope.get("type", ""), envelope.get("connector_channel_id", "")
        if kind in ("error", "pong", "tool.cancel") or kind.endswith(".ack"):
            return None
        answer: Json = {
            "schema": PACKET_SCHEMA,
            "packet_id": secrets.token_hex(16),
            "type": "pong" if kind == "ping" else kind + ".ack",
            "request_id": envelope.get("request_id", ""),
            "reply_to": envelope.get("packet_id", ""),
            "connector_channel_id": channel,
        }
        try:
            if envelope.get("schema") != PACKET_SCHEMA or not kind or not answer["reply_to"] or too_deep(request):
                raise Refusal("invalid_packet", "a packet has our schema, a packet_id, a type and at most 64 levels")
            answer["payload"] = self.handle(kind, channel, member(request, "payload"))
            answer["connector_channel_id"] = answer["payload"].get("connector_channel_id", channel)
        except Failure as failure:
            answer["error"] = failure.error
        except Refusal as refusal:
            answer.update(type="error", error=refusal.error)
        return answer

    def handle(self, kind: str, channel: str, payload: Json) -> Json:
        if kind == "ping":
            return {}
        if kind == "connector.hello":
            return self.hello(payload)
        if self.profiles is None:
            raise Refusal("hello_required", "the first packet must be connector.hello")
        if kind == "channel.open":
            return self.open_channel(channel)
        if not channel:
            raise Refusal("connector_channel_id_required", "this packet needs a channel")
        if channel not in self.open:
            raise Refusal("channel_not_open", "send channel.open first")
        match kind:
            case "channel.close":
                self.open.discard(channel)
                return {"status": "ok"}
            case "connection.descriptor.get":
                return self.state(channel)
            case "auth.start":
                return self.login(channel, payload)
            case "auth.status":  # a form is over at once, so no login is ever waiting
                raise Failure("auth_session_not_found", "start the login again")
            case "auth.cancel":
                return {"status": "not_found"}
            case "auth.logout":
                logged_in[channel] = False
                return {"status": "ok", **self.state(channel)}
            case "tool.invoke":
                return invoke(channel, payload)
        raise Refusal("unsupported_packet", "this connector does not take that packet")

    def hello(self, hello: Json) -> Json:
        if hello.get("connector_card_id") != CARD_ID:
            raise Refusal("connector_card_id_mismatch", f"this connector is {CARD_ID}")
        if [int(n) for n in str(hello.get("protocol_version")).split(".") if n.isdecimal()] < [4, 3]:
            raise Refusal("protocol_version_unsupported", "this connector speaks 4.3")
        if hello.get("connector_id") not in (None, "", CONNECTOR_ID):
            raise Refusal("connector_id_mismatch", "this connector has restarted")
        if not isinstance(hello.get("supported_profiles"), list):
            raise Refusal("invalid_packet", "supported_profiles is required")
        self.profiles = [PROFILE] if PROFILE in hello["supported_profiles"] else []
        self.ws.close_after(None)
        return {"connector_card_id": CARD_ID, "connector_id": CONNECTOR_ID, "protocol_version": "4.3"}

    def open_channel(self, channel: str) -> Json:
        if channel not in logged_in:
            if len(logged_in) >= MAX_CHANNELS:
                raise Failure("busy", f"this connector already has {MAX_CHANNELS} channels")
            channel = secrets.token_hex(16)
            logged_in[channel] = False
        self.open.add(channel)
        return {"connector_channel_id": channel, **self.state(channel)}

    def login(self, channel: str, start: Json) -> Json:
        if start.get("flow_id") != "words_login":
            raise Failure("invalid_arguments", "this connector has only the flow words_login")
        login = {"flow_id": "words_login", "auth_session_id": secrets.token_hex(16)}
        if not equal(member(start, "input").get("passphrase"), PASSPHRASE):
            return {**login, "status": "failed", "message": "wrong passphrase"}
        logged_in[channel] = True
        return {**login, "status": "authenticated", **self.state(channel)}

    def state(self, channel: str) -> Json:
        ready = logged_in[channel]
        descriptor = {
            "schema": "xagent.connection/v2",
            "connection": {
                "connector_card_id": CARD_ID,
                "connector_id": CONNECTOR_ID,
                "connector_channel_id": channel,
                "profiles": self.profiles,
                "status": "connected" if ready else "created",
            },
            "target": {"provider": "words", "display_name": "Words"},
            "tools": [{"tool_id": "words_count", "status": "available" if ready else "requires_reauth"}],
        }
        return {"connection_descriptor": descriptor}


class Routes(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path == "/connector-card.json":
            self.reply(200, CARD)
        elif self.path not in ("/health", "/ws"):
            self.reply(404, {})
        elif not equal(self.headers.get("Authorization"), "Bearer " + API_KEY):
            self.reply(401, {})
        elif self.path == "/health":
            self.reply(200, HEALTH)
        else:
            Link(WebSocket(self, "xagent.connector.packet.v1")).serve()

    def reply(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    if not API_KEY or not PASSPHRASE:
        sys.exit("set XAGENT_API_KEY and XAGENT_PASSPHRASE")
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 19101), Routes)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
