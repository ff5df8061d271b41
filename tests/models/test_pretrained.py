"""Getting the encoder, and what it gives."""

import numpy as np
import pytest

from qa_agent.errors import QaError
from qa_agent.models import pretrained


def test_like_texts_get_like_vectors_whatever_they_are_encoded_with(encoder):
    cat, kitten, tax = encoder.embed(["a cat", "kitten", "tax law"])
    assert cat @ kitten > cat @ tax + 0.3
    assert np.allclose(encoder.embed(["kitten"])[0], kitten, atol=1e-4)


def test_no_network_is_one_line_with_the_next_step(tmp_path, monkeypatch):
    monkeypatch.setenv("QA_AGENT_CACHE", str(tmp_path))
    monkeypatch.delenv("QA_AGENT_ENCODER", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_, **__: "http://hub.invalid/file")
    monkeypatch.setenv("no_proxy", "*")
    with pytest.raises(QaError, match=r"^Could not download the encoder [^\n]*QA_AGENT_ENCODER[^\n]*$"):
        pretrained.load_encoder.__wrapped__()


def test_another_file_in_the_named_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("QA_AGENT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("QA_AGENT_ENCODER", str(tmp_path))
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(QaError, match="tokenizer.json is not that of"):
        pretrained.load_encoder.__wrapped__()


def test_a_cut_off_file_of_weights_is_made_again(tmp_path):
    path, arrays = tmp_path / "weights.npy", {"weight": np.arange(6000, dtype=np.float32).reshape(2, -1)}
    pretrained.mapped(path, lambda: arrays)
    path.write_bytes(path.read_bytes()[:5000])
    assert np.array_equal(pretrained.mapped(path, lambda: arrays)["weight"], arrays["weight"])
