"""A server whose certificate comes from an authority that this machine does not know."""

import socket
import ssl
import threading
from contextlib import suppress

import pytest
import trustme

from qa_agent.errors import QaError
from qa_agent.graph import open_graph
from qa_agent.models import open_model
from qa_agent.settings import Settings


@pytest.fixture
def server(tmp_path):
    """Its port, and its authority's file. It answers anything with status 404."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")

    def serve():
        while listener.fileno() >= 0:
            with suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as client:
                client.recv(10_000)
                client.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                while client.recv(10_000):
                    continue

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], tmp_path / "authority.pem"


def ask_graph(port):
    with open_graph(Settings(uri=f"bolt+s://127.0.0.1:{port}")) as graph:
        graph.read("RETURN 1")


def ask_model(port):
    open_model(Settings(model="m", base_url=f"https://127.0.0.1:{port}/v1")).complete([])


@pytest.mark.parametrize(("ask", "once_trusted"), [(ask_graph, "speaks HTTP"), (ask_model, "was not found")])
def test_the_advice_is_to_name_the_authority_and_it_works(server, monkeypatch, ask, once_trusted):
    port, authority = server
    with pytest.raises(QaError, match="SSL_CERT_FILE") as caught:
        ask(port)
    assert "+ssc" not in str(caught.value)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with pytest.raises(QaError, match=once_trusted):
        ask(port)
