"""A TCP relay on loopback, which stands for a bare proxy or for a network that fails."""

import socket
import threading
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    """Passes bytes to a port. `meddle` sees what a client sends, and may return a fault."""

    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Passing)
        self.target, self.port = ("127.0.0.1", target_port), self.server_address[1]
        self.meddle = lambda sent: None
        self.answered_bytes = 0
        self.ended = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.ended.set()
        self.shutdown()
        self.server_close()


CUT, CUT_AFTER, SILENCE = "cut", "deliver it, then cut", "keep both ends waiting"


class _Passing(BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(relay.target) as target:
            while True:
                source = select([client, target], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                if source is target:
                    relay.answered_bytes += len(data)
                    client.sendall(data)
                    continue
                fault = relay.meddle(data)
                if fault in (None, CUT_AFTER):
                    target.sendall(data)
                if fault == CUT_AFTER:
                    target.recv(1 << 16)
                elif fault == SILENCE:
                    relay.ended.wait()
                if fault:
                    return
