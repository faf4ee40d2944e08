"""A chat completions server on loopback. Bodies follow the shapes of OpenAI's API reference."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

MARKS = {"left": "[[A]]", "right": "[[B]]", "tie": "[[TIE]]"}


class Response(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


class Received(NamedTuple):
    at: float
    path: str
    authorization: str
    body: dict
    texts: tuple
    headers: dict


def completion(content, finish_reason="stop", refusal=None, model="oak", prompt_tokens=90):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish_reason}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
    usage["total_tokens"] = prompt_tokens + 10
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model}
    return Response(head | {"choices": [choice], "usage": usage})


def error(status, message, code=None, headers=()):
    details = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return Response({"error": details}, status, headers)


#: In a script: no answer at all, until the server closes.
SILENCE = object()


class StandIn(ThreadingHTTPServer):
    """Answers from `script` while that lasts, where None lets `judge` answer; then `judge` does.

    The judge gives an outcome, or a whole `Response`.
    """

    def __init__(self, judge):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.judge, self.script, self.received = judge, [], []
        #: The model that it says replied, and those that it lists.
        self.model, self.listed = "oak", ["oak", "elm"]
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closing, self.lock = threading.Event(), threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Response({"object": "list", "data": [{"id": x} for x in self.server.listed]}))

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        found = re.findall(r"<(\w+ \w{12})>\n(.*?)\n</\1>", body["messages"][1]["content"], re.S)
        texts = tuple(text for _, text in found)
        with server.lock:
            request = self.path, self.headers["Authorization"], body, texts, dict(self.headers)
            server.received.append(Received(time.monotonic(), *request))
            response = server.script.pop(0) if server.script else None
        if response is SILENCE:
            server.closing.wait()
            return
        response = response or server.judge(*texts)
        if not isinstance(response, Response):
            response = completion(f"It is <b>clearer</b>.\n{MARKS[response]}", model=server.model)
        self._send(response)

    def _send(self, response):
        data = response.body if type(response.body) is bytes else json.dumps(response.body).encode()
        self.send_response(response.status)
        own = ("Content-Type", "application/json"), ("Content-Length", len(data))
        for header in (*own, *response.headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
