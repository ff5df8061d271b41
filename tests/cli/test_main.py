import pytest

from qa_agent.cli.main import main


@pytest.fixture
def failing(monkeypatch):
    def run_with(error):
        def run(_):
            raise error

        monkeypatch.setattr("qa_agent.cli.commands.server.run", run)
        return main(["server", "status"])

    return run_with


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (MemoryError(), "The memory ran out. Close"),
        (OSError(28, "No space left on device", "a.csv"), "No space left on device (a.csv). Check"),
        (ModuleNotFoundError(name="sklearn"), "This needs sklearn."),
    ],
)
def test_a_failure_of_the_machine_is_one_line(failing, capsys, error, told):
    assert failing(error) == 1
    out, err = capsys.readouterr()
    assert not out and err.startswith(told) and err.count("\n") == 1


def test_a_fault_in_the_program_keeps_its_traceback(failing):
    with pytest.raises(ModuleNotFoundError):
        failing(ModuleNotFoundError(name="qa_agent.nonesuch"))
