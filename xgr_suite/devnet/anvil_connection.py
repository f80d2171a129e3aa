"""Posting to our own anvil, and to no other server.

A case makes five requests. httpx spends longer on one than anvil does on a block, and http.client
a tenth of the whole run, most of it parsing headers. anvil always states its answer's length.
"""

import socket

from xgr_suite.xdala.faults import ChainLostError

_ANSWER_SECONDS = 120
_REQUEST = (
    b"POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\n\r\n%b"
)


class AnvilLostError(ChainLostError):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"anvil stopped in the middle of the run ({why})",
            remedy="Run the case again. If it recurs, see whether the machine is short of memory.",
        )


class AnvilConnection:
    def __init__(self, authority: str) -> None:
        host, port = authority.split(":")
        self._address = host, int(port)
        self._socket: socket.socket | None = None

    def post(self, body: bytes) -> bytes:
        try:
            return self._exchange(body)
        except BaseException as error:
            self.close()  # or the next request would be given the rest of this answer
            if isinstance(error, OSError):
                raise AnvilLostError(type(error).__name__) from None
            raise

    def close(self) -> None:
        if self._socket:
            self._answers.close()
            self._socket.close()
        self._socket = None

    def _exchange(self, body: bytes) -> bytes:
        if self._socket is None:
            connection = socket.create_connection(self._address, _ANSWER_SECONDS)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket, self._answers = connection, connection.makefile("rb")
        self._socket.sendall(_REQUEST % (len(body), body))
        length = 0
        while (header := self._answers.readline()) != b"\r\n":
            if not header.endswith(b"\n"):
                raise ConnectionResetError
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if len(answer := self._answers.read(length)) < length:
            raise ConnectionResetError
        return answer
