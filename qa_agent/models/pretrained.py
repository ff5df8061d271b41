"""Gets the pretrained encoder, once, and keeps weights in a form that opens at once."""

import hashlib
import io
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from qa_agent import progress
from qa_agent.errors import QaError
from qa_agent.files import cache_folder, write_whole
from qa_agent.models.encoder import Encoder

NAME = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
CHECKSUMS = {
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
}
Weights = dict[str, np.ndarray]


def folder() -> Path:
    return cache_folder() / f"encoder-{REVISION[:8]}"


@cache
def load_encoder() -> Encoder:
    """Raises QaError if the encoder is not yet on this machine and cannot be fetched."""
    tokenizer = folder() / "tokenizer.json"
    if not tokenizer.is_file():
        write_whole(tokenizer, _fetched("tokenizer.json"))
    return Encoder(mapped(folder() / "weights.npy", _pretrained_weights), tokenizer)


def mapped(path: Path, make: Callable[[], Mapping[str, np.ndarray]]) -> Weights:
    """Named arrays, mapped from a file and not read. The file is made first if it is missing or cut off."""
    try:
        record = np.load(path, mmap_mode="r", max_header_size=100_000)
    except (OSError, ValueError, EOFError):
        arrays, data = make(), io.BytesIO()
        fields = [(name, np.float32, array.shape) for name, array in arrays.items()]
        np.save(data, np.array([tuple(arrays.values())], fields))
        try:
            write_whole(path, data.getvalue())
        except OSError:  # A full disk makes the next start slower, and need not stop this one.
            return dict(arrays)
        record = np.load(path, mmap_mode="r", max_header_size=100_000)
    plain = record.view(np.ndarray)
    return {name: plain[name][0] for name in plain.dtype.names}


def _pretrained_weights() -> Weights:
    from safetensors.numpy import load

    weights = load(_fetched("model.safetensors"))
    return {name: weight for name, weight in weights.items() if not name.startswith("pooler") and "_ids" not in name}


def _fetched(name: str) -> bytes:
    own = os.environ.get("QA_AGENT_ENCODER")
    if not own:
        data = _downloaded(name)
    elif (path := Path(own).expanduser() / name).is_file():
        data = path.read_bytes()
    else:
        raise QaError(f"QA_AGENT_ENCODER names {own}, which has no {name}. Put that file of {NAME} there.")
    if hashlib.sha256(data).hexdigest() != CHECKSUMS[name]:
        raise QaError(f"{name} is not that of {NAME} at revision {REVISION[:8]}, or is damaged. Fetch it again.")
    return data


def _downloaded(name: str) -> bytes:
    import requests
    from huggingface_hub import hf_hub_url

    data = bytearray()
    try:
        with requests.get(hf_hub_url(NAME, name, revision=REVISION), stream=True, timeout=(10, 60)) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0)) or None
            with progress.bar(f"Downloading the encoder's {name} (once)", size) as advance:
                for chunk in response.iter_content(2**18):
                    data += chunk
                    advance(len(chunk))
    except requests.RequestException:
        raise QaError(
            f"Could not download the encoder {NAME} from the model hub. Check the network, or set "
            "QA_AGENT_ENCODER to a folder that holds it, or QA_AGENT_MODEL to a model."
        ) from None
    return bytes(data)
