import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from qa_agent.errors import QaError
from qa_agent.server import download, jars

CONTENT = b"not really a jar" * 50_000
JAR = jars.Jar("org.example:thing:1.0", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        if fault in ("short", "hang"):
            self.wfile.write(CONTENT[: len(CONTENT) // 2])
            self.server.over.wait(60 if fault == "hang" else 0)
        elif not isinstance(fault, int):
            self.wfile.write(CONTENT.upper() if fault == "altered" else CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def repository(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Repository)
    server.paths, server.faults, server.over = [], [], threading.Event()
    monkeypatch.setenv("QA_AGENT_MAVEN_URL", f"http://me:secret@127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(download._download_jar.retry, "sleep", lambda _: None)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_jar_is_fetched_once_and_again_if_it_is_damaged(repository, tmp_path):
    path = tmp_path / "lib" / "thing-1.0.jar"
    for _ in range(2):
        jars.fetch([JAR], tmp_path)
    assert repository.paths == ["/org/example/thing/1.0/thing-1.0.jar"]
    os.truncate(path, 10)
    repository.faults = ["short", 503]
    jars.fetch([JAR], tmp_path)
    assert path.read_bytes() == CONTENT


@pytest.mark.parametrize(("fault", "told"), [("short", "broke off"), ("altered", "damaged"), (404, "status 404")])
def test_a_failed_download_leaves_no_jar(repository, tmp_path, fault, told):
    repository.faults = [fault] * 3
    with pytest.raises(QaError, match=told) as caught:
        jars.fetch([JAR], tmp_path)
    assert "secret" not in str(caught.value) and not list(tmp_path.rglob("*.jar"))


def test_a_killed_download_is_not_taken_for_a_whole_one(repository, tmp_path, eventually):
    repository.faults = ["hang"]
    code = f"from qa_agent.server.jars import *; fetch([{JAR!r}], Path({str(tmp_path)!r}))"
    with subprocess.Popen([sys.executable, "-c", code]) as command:
        assert eventually(lambda: any(path.is_file() and path.stat().st_size for path in tmp_path.rglob("*.jar")))
        command.kill()
    jars.fetch([JAR], tmp_path)
    assert [path.read_bytes() for path in tmp_path.rglob("*.jar")] == [CONTENT]
