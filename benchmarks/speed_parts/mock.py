"""A model that answers at once, over the chat-completions protocol on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mock(ThreadingHTTPServer):
    """Gives `reply` to every request, and keeps the text of each in `prompts`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.prompts = "", []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "none"}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Mock

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        shape = [json.dumps(request["response_format"])] if "response_format" in request else []
        self.server.prompts.append("\n".join([message["content"] for message in request["messages"]] + shape))
        choice = {"index": 0, "message": {"role": "assistant", "content": self.server.reply}, "finish_reason": "stop"}
        body = json.dumps({"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def plan(steps: list[tuple[str, str, str]], where: list[str], show: list[str], **rest: object) -> str:
    """A model's reply. Each step is (id, from, via)."""
    named = [dict(zip(("id", "from", "via"), step, strict=True)) for step in steps]
    return json.dumps({"stages": [{"steps": named, "where": where, "show": show, **rest}]})
