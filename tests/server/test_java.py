"""Java itself, and the background job that builds its start-up cache."""

import subprocess
import sys

import psutil
import pytest

from qa_agent.cli.main import main
from qa_agent.errors import QaError
from qa_agent.server import aot_cache, jars, java
from qa_agent.server.store import processes_with


@pytest.fixture
def empty_cache(neo4j_jars, tmp_path, monkeypatch):
    library = jars.cache() / "lib"
    monkeypatch.setenv("QA_AGENT_CACHE", str(tmp_path))
    jars.cache().mkdir()
    (jars.cache() / "lib").symlink_to(library)
    return jars.cache()


def test_stop_leaves_nothing_of_the_job_that_builds_the_startup_cache(empty_cache, tmp_path, eventually):
    mark = java.mark(empty_cache / "training")
    job = "import qa_agent.server.aot_cache as job; job.build()"
    with subprocess.Popen([sys.executable, "-c", job, aot_cache.__name__, mark]) as builder:
        try:
            assert eventually(lambda: processes_with(java.MAIN, mark))
            assert main(["server", "stop", "--home", str(tmp_path)]) == 0
            assert not processes_with(mark) and not (empty_cache / "training").exists()
        finally:
            builder.kill()
            for server in processes_with(mark):
                server.kill()
    assert not psutil.pid_exists(builder.pid)


def test_a_platform_with_no_java_is_told_how_to_do_without(empty_cache, monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    with pytest.raises(QaError, match="needs no Java: set NEO4J_URI"):
        java.fetch()
