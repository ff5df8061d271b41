import json
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.errors import UsageError
from qa_agent.models import ModelError, Reply, ScriptedModel, hosted, json_in, open_model
from qa_agent.models.openai_chat import OpenAIModel, is_openai, parse_base_url
from qa_agent.settings import Settings

HELLO = [{"role": "user", "content": "hello"}]
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
KEY = "sk-not-a-real-key"


def said(text, finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}}, {}


def failed(status, message="no", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heads.append(f"{self.path}\n{self.headers}")
        self.server.keys.append(self.headers["Authorization"])
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        status, body, headers = self.server.replies.pop(0)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if status == "drop":
            return
        self.send_response(200 if status == "drip" else status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        while status == "drip" and not self.server.over.wait(0.05):
            self.wfile.write(b" ")
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(hosted, "_BACK_OFF", lambda _: 0)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    server.requests, server.keys, server.heads, server.over = [], [], [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"

    def model(*replies, **settings):
        server.replies = list(replies)
        return open_model(Settings(**{"model": "m", "base_url": f"{server.url}/v1", "api_key": KEY} | settings))

    server.model = model
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_reply_with_its_token_counts(provider):
    assert provider.model(said("hi")).complete(HELLO, SCHEMA, 50) == Reply("hi", 7, 3, False)
    (request,) = provider.requests
    assert request.pop("response_format")["json_schema"]["schema"] == SCHEMA
    assert request == {"model": "m", "messages": HELLO, "temperature": 0, "max_tokens": 50}
    assert provider.keys == [f"Bearer {KEY}"]


def test_a_key_alone_turns_nothing_on():
    assert open_model(Settings(api_key=KEY)) is None


def test_a_local_server_needs_no_key_and_gets_none_from_the_environment(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.model(said("hi"), api_key=None, model="llama3:8b").complete(HELLO)
    assert provider.requests[0]["model"] == "llama3:8b"
    assert KEY not in provider.keys[0]


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("temperature", failed(400, "Unsupported value", param="temperature")),
        ("temperature", failed(400, "`temperature` may only be 1")),
        ("response_format", failed(400, "Invalid schema", param="response_format.json_schema")),
        ("response_format", failed(500, "Failed to parse grammar")),
        ("response_format", (422, {"detail": [{"loc": ["body", "response_format"]}]}, {})),
        ("max_tokens", failed(400, "Use 'max_completion_tokens' instead", param="max_tokens")),
    ],
)
def test_a_refused_parameter_is_dropped_for_good(provider, field, refusal):
    model = provider.model(refusal, said("one"), said("two"))
    assert [model.complete(HELLO, SCHEMA).text for _ in range(2)] == ["one", "two"]
    assert [field in request for request in provider.requests] == [True, False, False]
    assert ("max_completion_tokens" in provider.requests[-1]) == (field == "max_tokens")


@pytest.mark.parametrize("fault", [failed(408), failed(409), failed(429), failed(503), ("drop", b"", {})])
def test_a_passing_fault_is_retried(provider, fault):
    assert provider.model(fault, said("hi")).complete(HELLO).text == "hi"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "7"}, 7), ({"retry-after": "7", "retry-after-ms": "250"}, 0.25), ({"retry-after": "soon"}, 0)],
)
def test_the_asked_wait_is_obeyed(provider, monkeypatch, headers, seconds):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    provider.model(failed(429, headers=headers), said("hi")).complete(HELLO)
    assert waits == [seconds]


@pytest.mark.parametrize(
    ("fault", "requests", "told"),
    [
        (failed(429, type="insufficient_quota"), 1, "no quota left"),
        (failed(429, headers={"retry-after": "3600"}), 1, "in 3600 s"),
        (failed(429), 4, "rate-limited"),
        (failed(500, "out of memory"), 4, "out of memory"),
        (failed(401, f"Incorrect key {KEY}"), 1, "Check OPENAI_API_KEY"),
        (failed(400, f"Bad header\n{KEY}"), 1, "Bad header"),
        (failed(403, "Country not supported"), 1, "Country not supported"),
        (failed(400, "The prompt was filtered", code="content_filter"), 1, "content filter"),
        (said("", "content_filter"), 1, "content filter"),
        ((200, {"choices": [{"message": {"content": ""}, "error": {"code": 502, "message": "gone"}}]}, {}), 4, "gone"),
        (failed(404, "no such model"), 1, "Check QA_AGENT_MODEL"),
        (failed(400, "max_tokens is past the context length"), 3, "too small a context"),
        ((502, b"<html>Bad gateway</html>", {}), 4, "an HTML page"),
        ((200, b"<html>Sign in</html>", {"Content-Type": "text/html"}), 1, "not a chat completion"),
        ((200, {"choices": []}, {}), 1, "not a chat completion"),
        ((200, [1], {}), 1, "not a chat completion"),
        ((200, {"error": {"message": "upstream", "code": 502}}, {}), 4, "upstream"),
    ],
)
def test_a_lasting_fault_is_one_line_without_the_key(provider, fault, requests, told):
    with pytest.raises(ModelError, match=told) as caught:
        provider.model(*[fault] * 5).complete(HELLO)
    assert len(provider.requests) == requests
    assert KEY not in str(caught.value) and "\n" not in str(caught.value)


def test_a_server_that_never_finishes_is_left(provider):
    with pytest.raises(ModelError, match="no reply in time"):
        provider.model(("drip", b"", {}), model_timeout=0.4).complete(HELLO)


def test_a_closed_port(provider):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="cannot be reached"):
            provider.model(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1").complete(HELLO)


@pytest.mark.parametrize(
    ("reply", "text", "cut_off"),
    [
        (said("word " * 2000, "length"), "word " * 2000, True),
        (said(None, refusal="I cannot help."), "I cannot help.", False),
        (said([{"type": "thinking"}, {"type": "text", "text": "hi"}]), "hi", False),
        (said("<think>{}</think>\nhi<|im_end|>"), "hi", False),
    ],
)
def test_odd_replies(provider, reply, text, cut_off):
    assert provider.model(reply).complete(HELLO) == Reply(text.strip(), 7, 3, cut_off)


def limits(provider):
    return [request["max_tokens"] for request in provider.requests]


@pytest.mark.parametrize("fragment", ["<think>Let me", '{"stages": ['])
def test_a_model_that_spent_its_limit_on_reasoning_gets_more_room(provider, fragment):
    model = provider.model(said(fragment, "length"), said("hi"), said("hi"))
    assert model.complete(HELLO, None, 100) == Reply("hi", 14, 6)
    model.complete(HELLO, None, 100)
    assert limits(provider) == [100, 100 + hosted.ROOM_TO_REASON, 100 + hosted.ROOM_TO_REASON]


def test_more_room_that_did_not_help_is_not_kept(provider):
    model = provider.model(said("", "length"), said("", "length"), said("hi"))
    assert model.complete(HELLO, None, 100).cut_off
    model.complete(HELLO, None, 100)
    assert limits(provider)[-1] == 100


@pytest.mark.parametrize(
    ("refusal", "later_limit"),
    [
        (failed(400, "This model's maximum context length is 16384 tokens. However, you requested 19000"), 16_000),
        (failed(413, "Request too large for model m on tokens per minute (TPM): Limit 6000"), 16_000),
        (failed(400, "The maximum tokens you requested exceeds the model limit of 5000"), 4000),
        (failed(400, "`max_tokens` must be less than or equal to `4096`", param="max_tokens"), 4000),
        (failed(402, "This request requires more credits, or fewer max_tokens. You can only afford 4100"), 4000),
    ],
)
def test_a_token_limit_that_is_too_high_is_lowered(provider, refusal, later_limit):
    model = provider.model(refusal, refusal, said("one"), said("two"))
    assert [model.complete(HELLO, None, 16_000).text for _ in range(2)] == ["one", "two"]
    assert limits(provider) == [16_000, 8000, 4000, later_limit]


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ({"message": "Quota exceeded", "details": [{"retryDelay": "41s"}]}, 41),
        ({"message": "Quota exceeded. Please retry in 7.5s."}, 7.5),
        ({"message": "Rate limit reached. Please try again in 250ms."}, 0.25),
    ],
)
def test_a_wait_in_the_body_is_obeyed(provider, monkeypatch, error, seconds):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    provider.model((429, [{"error": error}], {}), said("hi")).complete(HELLO)
    assert waits == [seconds]


def test_azures_dated_address_keeps_its_query(provider):
    path = "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    provider.model(said("hi"), base_url=provider.url + path).complete(HELLO)
    assert provider.heads[0].startswith(f"{path}\n") and f"api-key: {KEY}" in provider.heads[0]


@pytest.fixture
def openai_account(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private-token")
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organisation")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")


@pytest.mark.parametrize("named_in_environment", [False, True])
def test_headers_go_only_to_their_own_address(provider, openai_account, monkeypatch, tmp_path, named_in_environment):
    (tmp_path / "env").write_text(f"QA_AGENT_MODEL=m\nOPENAI_BASE_URL={provider.url}")
    if named_in_environment:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.replies = [said("hi")]
    open_model(Settings.load(tmp_path / "env")).complete(HELLO)
    assert re.findall(r"private-\w+", provider.heads[0]) == (["private-token"] if named_in_environment else [])


def test_openais_sdk_gets_the_account_but_not_a_gateways_headers(provider, openai_account, monkeypatch):
    monkeypatch.setattr("qa_agent.models.openai_chat.is_openai", lambda url: url.hostname == "127.0.0.1")
    model = provider.model(failed(429), failed(400, param="temperature"), said("hi"))
    assert isinstance(model, OpenAIModel) and model.complete(HELLO).text == "hi"
    assert sorted(re.findall(r"private-\w+", provider.heads[-1])) == ["private-organisation", "private-project"]
    assert provider.keys[-1] == f"Bearer {KEY}"


def test_openai_is_reached_without_its_sdk_unless_an_account_is_named(provider, monkeypatch):
    monkeypatch.setattr("qa_agent.models.openai_chat.is_openai", lambda url: url.hostname == "127.0.0.1")
    monkeypatch.setitem(sys.modules, "openai", None)  # Importing it now fails.
    assert provider.model(said("hi")).complete(HELLO).text == "hi"
    assert provider.keys == [f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("address", "is_own"),
    [(None, True), ("https://eu.api.openai.com/v1", True), ("https://api.openai.com.example/v1", False)],
)
def test_which_addresses_are_openais(address, is_own):
    assert is_openai(parse_base_url(address)) == is_own


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"model": "m"}, "needs OPENAI_API_KEY"),
        ({"model": "llama3:8b"}, "set OPENAI_BASE_URL"),
        ({"model": "m", "base_url": "localhost:1"}, "should look like"),
        ({"model": "m", "api_key": "sk-…"}, "Copy it again"),
        ({"model": "upstage:m"}, "langchain-upstage"),
    ],
)
def test_wrong_settings(settings, told):
    with pytest.raises(UsageError, match=told):
        open_model(Settings(**settings)).complete(HELLO)


def test_another_provider_goes_through_langchain(provider, openai_account, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", provider.url)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    replies = failed(429), failed(400, param="temperature"), said("hi"), failed(401)
    model = provider.model(*replies, model="azure_openai:m")
    assert model.complete(HELLO, SCHEMA) == Reply("hi", 7, 3)
    assert ["temperature" in request for request in provider.requests] == [True, True, False]
    with pytest.raises(ModelError, match="refused the key"):
        model.complete(HELLO)
    assert "private" not in "".join(provider.heads)


def test_langsmith_is_sent_nothing(provider):
    script = """
from qa_agent.models import open_model
from qa_agent.settings import Settings
from langchain_core.tracers.langchain import wait_for_all_tracers
open_model(Settings(model="azure_openai:m")).complete([{"role": "user", "content": "hello"}])
wait_for_all_tracers()
"""
    provider.replies = [said("hi")] * 5
    azure = {"AZURE_OPENAI_ENDPOINT": provider.url, "AZURE_OPENAI_API_KEY": KEY, "OPENAI_API_VERSION": "2024-10-21"}
    tracing = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": provider.url, "LANGSMITH_API_KEY": KEY}
    subprocess.run([sys.executable, "-c", script], env=azure | tracing, check=True)
    assert len(provider.heads) == 1


def sdk_error(message, wrapped=False, **fields):
    error = RuntimeError(message)
    vars(error).update(fields)
    if wrapped:
        wrapper = RuntimeError("Error calling the model")
        wrapper.__cause__ = error
        return wrapper
    return error


@pytest.mark.parametrize(
    ("name", "error", "sent_again_with"),
    [
        ("anthropic:m", ValueError("`temperature` is not supported for m"), {"max_tokens"}),
        (
            "bedrock:m",
            sdk_error("`temperature` is deprecated", response={"ResponseMetadata": {"HTTPStatusCode": 400}}),
            {"max_tokens"},
        ),
        (
            "bedrock:m",
            sdk_error("ThrottlingException", response={"ResponseMetadata": {"HTTPStatusCode": 429}}),
            {"max_tokens", "temperature"},
        ),
        ("google_genai:m", sdk_error("RESOURCE_EXHAUSTED", wrapped=True, code=429), {"max_tokens", "temperature"}),
        ("ollama:m", sdk_error("busy", status_code=503), {"num_predict", "temperature"}),
    ],
)
def test_each_sdks_own_kind_of_error_is_recovered_from(provider, monkeypatch, name, error, sent_again_with):
    from langchain_core.messages import AIMessage

    attempts = []

    def init_chat_model(_, max_retries, **options):
        attempts.append(set(options))
        return Mock(spec=["invoke"], invoke=Mock(side_effect=[error if len(attempts) == 1 else AIMessage("hi")]))

    monkeypatch.setattr("langchain.chat_models.init_chat_model", init_chat_model)
    assert open_model(Settings(model=name)).complete(HELLO).text == "hi"
    assert attempts[1:] == [sent_again_with]


def test_no_sdk_is_imported_without_a_model():
    code = "import sys, qa_agent.models; print({'openai', 'langchain', 'pydantic', 'tenacity'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_scripted_model():
    model = ScriptedModel(["one", ModelError("down")])
    assert model.complete(HELLO, SCHEMA).text == "one"
    for told in ("down", "no reply left"):
        with pytest.raises(ModelError, match=told):
            model.complete(HELLO)
    assert model.requests[0].messages == HELLO and model.requests[0].schema == SCHEMA


OBJECTS = st.dictionaries(
    st.text(),
    st.recursive(st.text() | st.just("</think>}"), lambda inner: st.dictionaries(st.text(), inner), max_leaves=4),
)
WRAPPINGS = ["@", "```json\n@\n```", '<think>{"draft": 1}</think>@', "hm</think>@<|eot_id|>"]


@given(OBJECTS, st.sampled_from(WRAPPINGS))
def test_an_object_is_found_in_its_wrapping(value, wrapping):
    assert json_in(wrapping.replace("@", json.dumps(value))) == value


@given(OBJECTS, st.data())
def test_no_part_of_a_cut_off_object_is_taken(value, data):
    text = json.dumps(value)
    assert json_in(text[: data.draw(st.integers(0, len(text) - 1))]) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('Sure! For {Actor}, use:\n{"a": 1}\nDone.', {"a": 1}),
        ('{"a": 1} or {"a": 2}', None),
        ('{"a": {"b": 1},}', None),
        ("MATCH (n {name: 'x'}) DELETE n", None),
        ('<think>maybe {"a": 1}', None),
    ],
)
def test_prose_around_an_object(text, value):
    assert json_in(text) == value
