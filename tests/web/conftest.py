import threading
from contextlib import ExitStack

import pytest

from spacy_pu.web.server import Server
from tests.web.client import Client


@pytest.fixture
def serve():
    """Serve a site in a thread until the test ends, and return a client for it."""
    with ExitStack() as stack:

        def start(site):
            server = stack.enter_context(Server())
            thread = threading.Thread(target=server.run, args=[site], daemon=True)
            thread.start()
            client = Client(server.address)
            assert client.get("alive").status == 204

            def stop():
                server.stop()
                thread.join()

            client.stop = stop
            stack.callback(stop)
            return client

        yield start
