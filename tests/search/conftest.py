import pytest

from qa_agent.models.pretrained import load_encoder


@pytest.fixture(scope="session")
def encoder():
    """Fetched here, because a test itself may not reach the network."""
    return load_encoder()
