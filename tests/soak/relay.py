"""A TCP relay on loopback whose connections can be cut."""

import socket
import threading
from contextlib import suppress

from toolbox.server import HOST


class Relay:
    def __init__(self, to_port: int) -> None:
        self._target = (HOST, to_port)
        self._listener = socket.create_server((HOST, 0))
        self._open: set[socket.socket] = set()
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Ends every connection, and drops what is on its way. New ones are accepted."""
        _shut(*self._open)

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(ConnectionError), client, socket.create_connection(self._target) as server:
            self._open.add(client)
            answers = threading.Thread(target=_copy, args=[server, client], daemon=True)
            answers.start()
            _copy(client, server)
            answers.join()
            self._open.remove(client)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    _shut(source, target)


def _shut(*connections: socket.socket) -> None:
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
