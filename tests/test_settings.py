from argparse import ArgumentParser

import pytest

from qa_agent import progress
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.errors import UsageError
from qa_agent.settings import Settings

AURA = """# Wait 60 seconds before connecting
NEO4J_URI=neo4j+s://abc.example
NEO4J_USERNAME=abc
NEO4J_PASSWORD=p#a${HOME}s=s
NEO4J_DATABASE=abc
AURA_INSTANCENAME=Free instance
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(file=None, environment=(), **overrides):
        for name, value in dict(environment).items():
            monkeypatch.setenv(name, value)
        if file is not None:
            (tmp_path / "saved.txt").write_bytes(file if isinstance(file, bytes) else file.encode())
        return Settings.load(None if file is None else "saved.txt", **overrides)

    return load


def test_nothing_set_is_the_sample_and_no_dotenv_is_read(load, tmp_path):
    (tmp_path / ".env").write_text(AURA)
    settings = load(environment={"NEO4J_HOME": "/opt/neo4j", "NEO4J_URI": ""})
    assert (settings.is_sample, settings.graph, settings.uri) == (True, "films", None)
    assert not load(graph="films").is_sample


@pytest.mark.parametrize(
    "text",
    [
        AURA,
        "\ufeff" + AURA.partition("\n")[2],
        AURA.replace("\n", "\r\n"),
        AURA.replace("\n", "  \n\n"),
        AURA.replace("NEO4J", "export NEO4J"),
        AURA.replace("NEO4J_URI=", "neo4j_url = "),
        AURA.replace("p#a${HOME}s=s", '"p#a${HOME}s=s"').strip(),
    ],
)
def test_credentials_as_people_save_them(load, text):
    settings = load(text)
    found = settings.uri, settings.username, settings.password, settings.database, settings.graph
    assert found == ("neo4j+s://abc.example", "abc", "p#a${HOME}s=s", "abc", None)


def test_flags_beat_the_file_which_beats_the_environment(load):
    environment = {"QA_AGENT_MODEL": "e", "QA_AGENT_LIMIT": "1", "QA_AGENT_TIMEOUT": "2.5"}
    settings = load("QA_AGENT_MODEL=f\nQA_AGENT_LIMIT=7", environment, model="a", limit=None)
    assert (settings.model, settings.limit, settings.timeout) == ("a", 7, 2.5)
    assert [settings.sources[name] for name in ("model", "limit", "timeout")] == [
        "argument",
        "saved.txt",
        "environment",
    ]


def test_a_named_graph_beats_an_address_from_below(load):
    settings = load(AURA, graph="shop")
    assert (settings.graph, settings.uri, settings.password) == ("shop", None, None)


@pytest.mark.parametrize(
    ("file", "environment", "overrides", "password"),
    [
        ("NEO4J_URI=bolt://other", {"NEO4J_URI": "bolt://mine"}, {}, None),
        ("NEO4J_URI=bolt://other", {}, {}, None),
        (None, {"NEO4J_URI": "bolt://mine"}, {"uri": "bolt://other"}, None),
        ("NEO4J_URI=bolt://mine", {"NEO4J_URI": "bolt://mine"}, {}, "secret"),
        (None, {}, {"uri": "bolt://typed"}, "secret"),
    ],
)
def test_a_password_goes_only_to_its_own_address(load, file, environment, overrides, password):
    assert load(file, environment | {"NEO4J_PASSWORD": "secret"}, **overrides).password == password


def test_a_file_cannot_redirect_the_environments_key(load):
    settings = load("OPENAI_BASE_URL=http://other/v1", {"OPENAI_API_KEY": "secret"})
    assert settings.api_key is None and "unused" in settings.sources["api_key"]


def test_secrets_are_not_printed(load):
    assert "secret" not in repr(load(uri="bolt://a", password="secret", bank_password="secret", api_key="secret"))


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"file": "NEO4J_URI=bolt://a\n\nNEO4J_PASSWORD secret"}, "line 3"),
        ({"file": "NEO4J_URI=bolt://a\nNEO4J_PASSWORD='secret"}, "line 2"),
        ({"file": "COLOUR=red"}, "holds no setting"),
        ({"file": AURA.encode("utf-16")}, "UTF-8"),
        ({"environment": {"NEO4J_PASSWORD": "secret"}}, "NEO4J_URI is not"),
        ({"uri": "bolt://me:secret@host"}, "set NEO4J_PASSWORD"),
        ({"uri": "bolt://a", "graph": "b"}, "not both"),
        ({"timeout": "nan"}, "seconds"),
        ({"environment": {"QA_AGENT_NOVALUES": "1"}}, "Nearest: QA_AGENT_NO_VALUES"),
        ({"environment": {"qa_agent_no_values": "1"}}, "Nearest: QA_AGENT_NO_VALUES"),
        ({"file": "NEO4J_URI=bolt://a\nQA_AGENT_PASSWORD=secret"}, "in saved.txt, is no setting"),
        ({"limit": "0"}, "whole number"),
        ({"environment": {"QA_AGENT_NO_VALUES": "sure"}}, "1 or 0"),
    ],
)
def test_wrong_settings_are_named(load, given, told):
    with pytest.raises(UsageError, match=told) as caught:
        load(**given)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("name", ["qa-agent.yaml", "qa-agent.yml", "QA_Agent.YAML"])
@pytest.mark.parametrize("working_folder", [".", "reports/2026"])
def test_definitions_are_found_in_the_working_folder_or_above(load, tmp_path, monkeypatch, name, working_folder):
    (tmp_path / "reports/2026").mkdir(parents=True)
    monkeypatch.chdir(working_folder)
    assert load().definitions is None
    (tmp_path / name).touch()
    assert load().definitions.samefile(tmp_path / name)


def test_two_definitions_files_in_one_folder_are_not_chosen_between(load, tmp_path):
    (tmp_path / "qa-agent.yaml").touch()
    (tmp_path / "qa-agent.yml").touch()
    with pytest.raises(UsageError, match="Both"):
        load()


def test_the_sample_is_announced_and_absent_flags_override_nothing(monkeypatch, capsys):
    monkeypatch.setattr(progress, "shown", True)
    monkeypatch.setenv("QA_AGENT_NO_VALUES", "1")
    parser = ArgumentParser()
    add_graph_options(parser)
    add_model_options(parser)
    assert settings_from(parser.parse_args(["--graph", "shop"])).no_values
    assert capsys.readouterr().err == ""
    settings_from(parser.parse_args([]))
    assert "sample" in capsys.readouterr().err
