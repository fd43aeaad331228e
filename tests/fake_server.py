"""A scripted model server that speaks Ollama's protocol and OpenAI's, on loopback."""

import hashlib
import json
import math
import random
import re
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBJECTS = (
    "buses budgets bridges clinics farms harbours insurers schools taxis unions winters".split()
)
VERBS = "burden change delay favour outgrow protect reshape serve strain".split()
KINDS = "ageing careful crowded distant fragile growing honest modest remote thrifty".split()


@dataclass
class Call:
    api: str
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return "\n\n".join(message["content"] for message in self.body["messages"])

    @property
    def limit(self):
        body = self.body
        return (
            body.get("options", {}).get("num_predict")
            or body.get("max_tokens")
            or body.get("max_completion_tokens")
        )

    @property
    def schema(self):
        wanted = self.body.get("response_format", {}).get("json_schema", {}).get("schema")
        return wanted or self.body.get("format")

    @property
    def pairs(self):
        """The evidence and claims that it asks a checker about."""
        pattern = (
            r"^(?:Evidence|Document): (.*)\n(?:The words before.*\n)?Claim: (.*)$(?!\nAnswer: )"
        )
        pairs = []
        for evidence, claim in re.findall(pattern, self.prompt, re.MULTILINE):
            pairs.append((pairs[-1][0] if evidence == "the same" else evidence, claim))
        return pairs

    @property
    def points(self):
        """Those whose side it asks for."""
        if self.prompt.startswith("Does the point speak for"):
            return re.findall(r"^Point: (.*)$", self.prompt, re.MULTILINE)[-1:]
        asked = self.prompt.partition("whether it speaks for the motion")[2]
        return re.findall(r"^\d+\. (.*)$", asked, re.MULTILINE)

    @property
    def researches(self):
        return self.prompt.startswith(("List ", "Shorten "))

    @property
    def casts(self):
        return self.prompt.startswith(("Give two opposed stands", "A character called"))

    @property
    def checks(self):
        return bool(self.pairs or self.points) or "a fact or an opinion" in self.prompt

    @property
    def speaker(self):
        found = re.findall(r"^You are ([A-Z][^,.]*)[,.]", self.prompt, re.MULTILINE)
        return found[-1] if found else None


@dataclass
class Say:
    """A reply. `fault` is one of cut, stall, error and garbage, and strikes after the text."""

    text: str = ""
    finish: str = "stop"
    fault: str | None = None
    thinking: str = ""
    delay: float = 0
    token_delay: float = 0
    cost: float | None = None
    probabilities: dict | None = None
    usage: dict = field(default_factory=dict)
    in_parts: bool = False
    error: object = None
    """What a fault of the kind `error` sends."""


class Word(str):
    """A reply that is plain text to a caller who cannot take its `probabilities`."""


@dataclass
class Refuse:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    body: object = None
    """In place of the usual one."""


def prose(seed, sentences=3):
    """Sentences that depend on the seed alone, and are unlike those of any other seed."""
    pick = random.Random(seed).choice
    return " ".join(
        f"{pick(KINDS).title()} {pick(SUBJECTS)} {pick(VERBS)} {pick(KINDS)} {pick(SUBJECTS)} "
        f"and {pick(KINDS)} {pick(SUBJECTS)}."
        for _ in range(sentences)
    )


def instance_of(schema, root=None):
    root = root or schema
    if "$ref" in schema:
        return instance_of(root["$defs"][schema["$ref"].rsplit("/", 1)[1]], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: instance_of(part, root) for name, part in schema["properties"].items()}
    if schema.get("type") == "array":
        return [instance_of(schema["items"], root)] * schema.get("minItems", 1)
    plain = {"integer": schema.get("minimum", 1), "number": 1, "boolean": False}
    return plain.get(schema.get("type"), "A scripted reason.")


def by_shared_words(evidence, claim):
    """Made-up prose passes where it cites or sums up, and is an opinion where it is looked up."""
    if is_prose(claim):
        return "opinion" if evidence.startswith("From ") else "true"
    ours, theirs = ({w[:5] for w in re.findall(r"\w{4,}", t.lower())} for t in (claim, evidence))
    return "true" if len(ours & theirs) >= 0.6 * len(ours) else "unknown"


def is_prose(sentence):
    return bool(re.search(rf"(?i)\b({'|'.join(KINDS)}|should|wrong)\b", sentence))


def by_bad_news(point):
    """Made-up prose helps both sides alike."""
    if is_prose(point):
        return None
    bad = re.search(r"(?i)shop|deliver|lost|lose|risk|threat|hack|crash|cost|fall", point)
    return "against" if bad else "for"


def as_researcher(call, rule=by_bad_news):
    """`rule` says whether a point is for or against the motion, or unrelated."""
    answers = [rule(point) for point in call.points]
    if "We should keep" in call.prompt:
        answers = [{"for": "against", "against": "for"}.get(each, each) for each in answers]
    if call.schema and "1" in call.schema["properties"]:
        return json.dumps(dict(enumerate(answers, 1)))
    # Sure enough to cut a card, and not to fail a speech.
    shares = {"for": 0.5, "against": 0.5} | ({answers[0]: 2} if answers[0] else {})
    total = sum(shares.values())
    word = Word(answers[0] or "unsure")
    word.probabilities = {key: n / total for key, n in shares.items()}
    return word


def as_checker(call, rule=by_shared_words):
    """`rule` answers for one claim and its evidence."""
    if call.points and not call.pairs:
        return as_researcher(call)
    if not call.pairs:
        return "opinion" if is_prose(call.prompt.rpartition("Sentence: ")[2]) else "fact"
    answers = [rule(*pair) for pair in call.pairs] + list(map(by_bad_news, call.points))
    if call.schema and "1" in call.schema["properties"]:
        return json.dumps(dict(enumerate(answers, 1)))
    return answers[0].replace("opinion", "unknown")


def as_chair(call):
    """Two clashes of the same weight: one about shops, and one about all else."""

    def heading(point):
        return "Trade" if "shop" in point.lower() else "Health"

    prompt = call.prompt
    if "Sort these points" in prompt:
        points = re.findall(r"^(\d+)\. (.*)$", prompt, re.MULTILINE)
        return "\n".join(f"{n}. {heading(point)}" for n, point in points)
    if "Name what is at stake" in prompt:
        return heading(prompt.rpartition("Point: ")[2])
    if "Each group of points" in prompt:
        topics = re.findall(r"^\d+\. (\w+)", prompt.partition("Motion:")[0], re.MULTILINE)
        answers = [f"Would {topic.lower()} suffer?" for topic in topics] + ["3"] * len(topics)
        return json.dumps(dict(enumerate(answers, 1)))
    if topic := re.search(r"about one issue: (\w+)", prompt):
        return f"Would {topic[1].lower()} suffer?"
    return "3" if "How much does this issue matter" in call.prompt else None


def sensible(call):
    """What a well-behaved model might say. The same prompt always gets the same reply."""
    if call.checks:
        return as_checker(call)
    if call.prompt.startswith("Shorten the finding"):
        return re.findall("^Finding: (.*)$", call.prompt, re.MULTILINE)[-1]
    if call.prompt.startswith("Shorten each finding"):
        return json.dumps(dict(enumerate(re.findall("^Finding: (.*)$", call.prompt, re.M), 1)))
    if reply := as_chair(call):
        return reply
    if call.schema:
        return json.dumps(instance_of(call.schema))
    seed = call.model + call.prompt
    if "numbered list" in call.prompt:
        return "\n".join(f"{n}. {prose(f'{n}{seed}', 1)}" for n in range(1, 4))
    text = prose(seed)
    if "<complete>" in call.prompt:
        return f"<comments>{text}</comments>\n<complete>6</complete>"
    if "<edit note=" in call.prompt:
        ending = call.prompt.split('\n"""')[1][-60:]
        added = f'<add note="1"><after>{ending}</after><new>{prose(seed, 1)}</new></add>'
        return f'{added}<reject note="2">wrong</reject>'
    if call.prompt.startswith("Give two opposed stands"):
        return "A: Yes, it is so.\nB: No, it is not so."
    if call.prompt.startswith("A character called"):
        return "You keep bees.\nYou hate Mondays.\nYou once met a bear."
    if target := re.search(r"point \w+, made by ([^:]+):", call.prompt):
        text = f"{target[1]} is wrong. {text}"
    if re.search(r"^\[1\] ", call.prompt, re.MULTILINE):
        text += " The evidence shows this [1]."
    return text


class FakeServer(ThreadingHTTPServer):
    """`script` maps a `Call` to text, a `Say`, a `Refuse`, or None for `sensible`."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = lambda call: None
        self.calls = []
        self.keep_calls = True
        self.key = None
        self.missing = set()
        self.listed = ["fake:latest"]
        self.parameters = 8_000_000_000
        self.size = 1_000_000
        self.context = 131072
        self.loaded = {}
        self.loads = []
        self.holds = 99
        self.pages = {}
        """Answers to GET, by path."""
        self.shown = {}
        self.embedding_script = lambda texts: None
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        # Where the system allows it, this wakes the serving thread before its next poll.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        # A killed client leaves half a request.
        if not isinstance(sys.exc_info()[1], ConnectionError | json.JSONDecodeError):
            super().handle_error(request, address)

    @property
    def environment(self):
        return {
            "OLLAMA_HOST": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENROUTER_BASE_URL": f"{self.url}/v1",
            "DISPUTA_MODEL": "fake",
            "DISPUTA_EMBEDDING_MODEL": "embedder",
        }

    @property
    def speeches(self):
        return [call for call in self.calls if call.speaker]

    @property
    def writing(self):
        return [call for call in self.calls if not (call.checks or call.researches)]

    def queue(self, *replies, when=lambda call: True):
        """Give these replies in order to the calls that match, and sensible ones after."""
        waiting = list(replies)
        self.script = lambda call: (
            waiting.pop(0) if waiting and not (call.points or call.casts) and when(call) else None
        )

    def load(self, model):
        with self.lock:
            if model not in self.loaded:
                self.loads.append(model)
                self.loaded[model] = True
                while len(self.loaded) > self.holds:
                    del self.loaded[next(iter(self.loaded))]


def embedding(text):
    vector = [0.01] * 128
    for word in re.findall(r"\w{4,}", text.lower()):
        vector[hashlib.md5(word[:5].encode()).digest()[0] % 128] += 1
    return vector


def tagged(name):
    return name if ":" in name else f"{name}:latest"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # What is said without a pause is sent at once, and wakes the client once.
    wbufsize = -1

    def log_message(self, *args):
        pass

    def do_GET(self):
        server = self.server
        if self.refused_key():
            return
        if isinstance(page := server.pages.get(self.path), Refuse):
            self.refuse(page)
            return
        listing = [{"name": name, "model": name, "size": server.size} for name in server.listed]
        loaded = [
            {"name": name, "model": name, "size": server.size} for name in list(server.loaded)
        ]
        self.send_json(
            page
            or {
                "/api/version": {"version": "0.24.0"},
                "/api/tags": {"models": listing},
                "/api/ps": {"models": loaded},
                "/v1/models": {"data": []},
            }.get(self.path, {})
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = body.get("model", "")
        if self.refused_key():
            return
        if model.removesuffix(":latest") in self.server.missing:
            self.refuse(Refuse(404, f"model '{model}' not found: file does not exist"))
        elif self.path == "/api/show":
            self.show(model)
        elif self.path == "/api/embed":
            self.send_json({"embeddings": [embedding(text) for text in body["input"]]})
        elif "embed" in self.path and (refusal := self.server.embedding_script(body["input"])):
            self.refuse(refusal)
        elif self.path == "/v1/embeddings":
            rows = [
                {"index": n, "embedding": embedding(text)} for n, text in enumerate(body["input"])
            ]
            self.send_json({"data": rows})
        elif body.get("keep_alive") == 0:
            self.server.loaded.pop(tagged(model), None)
            self.send_json({"done": True, "done_reason": "unload"})
        else:
            self.chat(
                Call("ollama" if "/api/" in self.path else "openai", body, dict(self.headers))
            )

    def refused_key(self):
        sent = self.headers.get("Authorization", "").removeprefix("Bearer ")
        refused = self.path.startswith("/v1") and self.server.key not in (None, sent)
        if refused:
            self.refuse(Refuse(401, f"Incorrect API key: {sent}"))
        return refused

    def show(self, model):
        info = {
            "general.architecture": "llama",
            "general.parameter_count": self.server.parameters,
            "llama.context_length": self.server.context,
        }
        kind = "embedding" if "embed" in model else "completion"
        self.send_json({"model_info": info, "capabilities": [kind]} | self.server.shown)

    def chat(self, call):
        server = self.server
        with server.lock:
            if server.keep_calls:
                server.calls.append(call)
        reply = server.script(call)
        if any(not message["content"] for message in call.body["messages"]):
            reply = Refuse(400, "empty message")
        if isinstance(reply, Refuse):
            return self.refuse(reply)
        if call.api == "ollama":
            server.load(tagged(call.model))
        reply = sensible(call) if reply is None else reply
        if not isinstance(reply, Say):
            reply = Say(reply, probabilities=getattr(reply, "probabilities", None))
        server.closing.wait(reply.delay)
        self.send_response(200)
        kind = "application/x-ndjson" if call.api == "ollama" else "text/event-stream"
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.stream(call, reply)
        return self.wfile.write(b"0\r\n\r\n")

    def stream(self, call, say):
        frame = ollama_frame if call.api == "ollama" else openai_frame
        if say.thinking:
            self.send_chunk(frame(call, thinking=say.thinking))
        words = re.findall(r"\s*\S+|\s+", say.text)
        for n, word in enumerate(words):
            if say.token_delay:
                self.wfile.flush()
                time.sleep(say.token_delay)
            alternatives = say.probabilities if n == 0 and call.body.get("logprobs") else None
            content = [{"type": "text", "text": word}] if say.in_parts else word
            self.send_chunk(frame(call, content, alternatives))
        start = "" if call.api == "ollama" else "data: "
        if say.fault == "stall":
            # Comments keep a connection alive, and so defeat a plain read timeout.
            self.wfile.flush()
            while not self.server.closing.wait(0.05):
                if start:
                    self.send_chunk(": keep-alive\n\n")
                    self.wfile.flush()
        elif say.fault == "error":
            error = {"message": "provider fell over", "code": 502} if start else "runner fell over"
            self.send_chunk(
                start + json.dumps({"error": say.error or error}) + "\n" * (1 + bool(start))
            )
        elif say.fault == "garbage":
            self.send_chunk(start + '{"message": {"cont' + "\n" * (1 + bool(start)))
        elif say.fault is None:
            self.send_chunk(frame(call, end=say, tokens=len(words)))

    def send_chunk(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def refuse(self, refusal):
        error = {"message": refusal.message} if self.path.startswith("/v1") else refusal.message
        self.send_json(refusal.body or {"error": error}, refusal.status, refusal.headers)

    def send_json(self, data, status=200, headers=None):
        body = json.dumps(data).encode()
        self.send_response(status)
        fixed = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def logprobs(text, probabilities):
    top = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    return [
        {"token": text, "logprob": max(option["logprob"] for option in top), "top_logprobs": top}
    ]


def ollama_frame(call, text="", probabilities=None, thinking=None, end=None, tokens=0):
    message = {"role": "assistant", "content": text, "thinking": thinking}
    frame = {"model": call.model, "message": message, "done": bool(end)}
    if probabilities:
        frame["logprobs"] = logprobs(text, probabilities)
    if end:
        read = len(call.prompt) // 4
        frame |= {"done_reason": end.finish, "prompt_eval_count": read, "eval_count": tokens}
    return json.dumps(frame) + "\n"


def openai_frame(call, text="", probabilities=None, thinking=None, end=None, tokens=0):
    delta = {"role": "assistant", "content": text, "reasoning": thinking}
    choice = {"index": 0, "delta": delta, "finish_reason": end and end.finish}
    if probabilities:
        choice["logprobs"] = {"content": logprobs(text, probabilities)}
    frame = {"id": "1", "object": "chat.completion.chunk", "model": call.model, "choices": [choice]}
    if not end:
        return f"data: {json.dumps(frame)}\n\n"
    read = len(call.prompt) // 4
    usage = {"prompt_tokens": read, "completion_tokens": tokens, "total_tokens": read + tokens}
    last = frame | {"choices": [], "usage": usage | {"cost": end.cost} | end.usage}
    if not call.body.get("stream_options", {}).get("include_usage"):
        return f"data: {json.dumps(frame)}\n\ndata: [DONE]\n\n"
    return f"data: {json.dumps(frame)}\n\ndata: {json.dumps(last)}\n\ndata: [DONE]\n\n"
