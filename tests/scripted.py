"""A scripted model: an OpenAI-compatible server on loopback, for tests and benchmarks.

    with Scripted(lambda request: {"verdict": "upheld"} if request.kind == "ruling" else None) as server:
        os.environ.update(server.env)  # then use the model MODEL

The callback returns a dict (sent as JSON), a string, a `Reply`, a `Raw`, a (status, body) pair, or None
for a reply that fills the request's schema. It runs on the request's own thread, so it may block.
Anthropic's, Gemini's and Ollama's chat endpoints are answered too.
"""

import json
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from os.path import commonprefix
from threading import Thread

MODEL = "hosted_vllm/scripted"


@dataclass
class Reply:
    """A model's reply, with control over what surrounds it."""

    content: str | dict | None
    finish: str = "stop"
    usage: dict | None = None
    reasoning: str | None = None


@dataclass
class Raw:
    """An HTTP answer as it stands. An iterator of strings is sent piece by piece."""

    status: int
    body: str | dict | Iterable[str] = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    start: float
    end: float | None = None

    @property
    def kind(self):
        return self._format.get("name")

    @property
    def schema(self):
        return self._format.get("schema")

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def prompt(self):
        return "".join(_text(message["content"]) for message in self.messages)

    def filled(self, **fields):
        """The default reply, with some fields replaced."""
        return fill(self.schema or {"type": "object"}) | fields

    @property
    def _format(self):
        return (self.body.get("response_format") or {}).get("json_schema") or {}


def fill(schema, index=0):
    """A small value that the schema allows. Lists get one item, or their minimum."""
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return schema["enum"][index % len(schema["enum"])]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return fill(options[0], index)
    match schema.get("type"):
        case "object":
            return {name: fill(part, index) for name, part in schema.get("properties", {}).items()}
        case "array" if "prefixItems" in schema:
            return [fill(part, index) for part in schema["prefixItems"]]
        case "array":
            count = min(max(schema.get("minItems", 0), 1), schema.get("maxItems", 1000))
            return [fill(schema.get("items", {}), n) for n in range(count)]
        case "integer" | "number":
            low = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
            return min(low, schema.get("maximum", low))
        case "boolean":
            return False
        case "null":
            return None
    if schema.get("format") == "date":
        return "2025-01-15"
    return "经营情况有待进一步核实。".ljust(schema.get("minLength", 0), "。")[: schema.get("maxLength")]


def tokens(text):
    """About what a Chinese provider's tokenizer would count."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return round(wide * 0.7 + (len(text) - wide) * 0.35) + 1


def embedding(text):
    """Texts that share pairs of characters get near vectors."""
    vector = [0.0] * 64
    for at in range(len(text)):
        vector[zlib.crc32(text[at : at + 2].encode()) % 64] += 1
    return vector


class Scripted:
    def __init__(self, reply=None, delay=0.0):
        self.reply = reply
        self.delay = delay
        self.requests = []

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"HOSTED_VLLM_API_BASE": self.url}
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def calls_in_series(self):
        """The longest chain of requests in which each began after the one before ended. Needs a delay."""
        depth, free_at = 0, float("-inf")
        for request in sorted((r for r in self.requests if r.end), key=lambda r: r.end):
            if request.start >= free_at:
                depth, free_at = depth + 1, request.end
        return depth

    def unshared_chars(self):
        """Prompt characters outside the longest prefix that an earlier request had sent."""
        prompts = [request.prompt for request in self.requests]
        return sum(
            len(prompt) - max((_shared(prompt, sent) for sent in prompts[:n]), default=0)
            for n, prompt in enumerate(prompts)
        )

    def _answer(self, request):
        reply = self.reply(request) if self.reply and "input" not in request.body else None
        time.sleep(self.delay)
        if isinstance(reply, tuple):
            return Raw(*reply)
        if isinstance(reply, Raw):
            return reply
        if request.path.endswith("/embeddings"):
            return Raw(200, _embeddings(request))
        if not isinstance(reply, Reply):
            reply = Reply(request.filled() if reply is None else reply)
        return _completion(request, reply)


def _shared(one, other):
    return len(commonprefix([one, other]))  # noqa: RUF071 - these are not paths


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _json(value):
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _embeddings(request):
    texts = request.body["input"]
    used = sum(map(tokens, texts))
    return {
        "object": "list",
        "model": request.body["model"],
        "data": [{"object": "embedding", "index": n, "embedding": embedding(t)} for n, t in enumerate(texts)],
        "usage": {"prompt_tokens": used, "total_tokens": used},
    }


def _completion(request, reply):
    text = _json(reply.content)
    usage = reply.usage or {"prompt_tokens": tokens(request.prompt), "completion_tokens": tokens(text or "")}
    sent, written = usage["prompt_tokens"], usage["completion_tokens"]
    usage = usage | {"total_tokens": sent + written}
    head = {"id": "scripted", "created": 1, "model": request.body.get("model")}
    message = {"role": "assistant", "content": text}
    if request.path.endswith("/api/chat"):
        counts = {"prompt_eval_count": sent, "eval_count": written}
        return Raw(200, head | counts | {"message": message, "done": True, "done_reason": reply.finish})
    if request.path.endswith("/messages"):
        content = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
        counts = {"input_tokens": sent, "output_tokens": written}
        whole = head | content | {"stop_reason": "end_turn", "usage": counts}
        if not request.body.get("stream"):
            return Raw(200, whole)
        return _events(
            {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": counts},
            {"type": "message_stop"},
        )
    if "generatecontent" in request.path.lower():
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        counts = {
            "promptTokenCount": sent,
            "candidatesTokenCount": written,
            "totalTokenCount": sent + written,
        }
        whole = {"candidates": [candidate], "usageMetadata": counts}
        return _events(whole) if ":stream" in request.path else Raw(200, whole)
    thought = {"reasoning_content": reply.reasoning} if reply.reasoning else {}
    if not request.body.get("stream"):
        choice = {"index": 0, "message": message | thought, "finish_reason": reply.finish}
        return Raw(200, head | {"object": "chat.completion", "choices": [choice], "usage": usage})
    deltas = [{"role": "assistant"} | thought]
    deltas += [{"content": text[at : at + 16]} for at in range(0, len(text or ""), 16)]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]}]
    chunks += [{"choices": [], "usage": usage}]
    return _events(*(head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks), "[DONE]")


def _events(*events):
    body = "".join(f"data: {_json(event)}\n\n" for event in events)
    return Raw(200, body, {"Content-Type": "text/event-stream"})


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # litellm asks Ollama about a model before it calls it.
        if self.path.endswith("/api/show"):
            return self._send(Raw(200, {"template": "", "model_info": {}}))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, body, time.monotonic())
        self.server.script.requests.append(request)
        answer = self.server.script._answer(request)
        # Set before sending, so that a call made in response starts after this one's end.
        request.end = time.monotonic()
        return self._send(answer)

    def _send(self, answer):
        headers = {"Content-Type": "application/json"} | answer.headers
        if isinstance(answer.body, str | dict):
            pieces = [_json(answer.body).encode()]
            headers["Content-Length"] = len(pieces[0])
        else:
            pieces = (piece.encode() for piece in answer.body)
        # The client may have been killed or have given up.
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass
