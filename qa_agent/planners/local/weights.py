"""The two networks' weights, ready to run."""

from functools import cache
from pathlib import Path

from qa_agent.models import pretrained
from qa_agent.models.encoder import WORD_VECTORS
from qa_agent.planners.local.packing import unpack

FOLDER = Path(__file__).with_name("trained")


@cache
def load_weights(network: str) -> pretrained.Weights:
    """`network` is parser or verifier. The shipped file is unpacked once, beside the encoder."""
    base = pretrained.load_encoder().weights
    (packed,) = FOLDER.glob(f"{network}-*.npz")  # Its name holds its checksum.
    weights = pretrained.mapped(pretrained.folder() / f"{packed.stem}.npy", lambda: unpack(packed, base))
    return weights | {WORD_VECTORS: base[WORD_VECTORS]}
