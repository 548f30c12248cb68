"""A reverse proxy on loopback that strips a path prefix, as a multi-app host does."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

PATH_PREFIX = b"/hosted/app"


@contextmanager
def run_prefix_proxy(port):
    class RelayHandler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(OSError):
                threading.Thread(target=self.relay_responses, args=(upstream,), daemon=True).start()
                while chunk := self.request.recv(65536):
                    if chunk.startswith(b"GET /") and not chunk.startswith(b"GET " + PATH_PREFIX):
                        return self.request.sendall(
                            b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                        )
                    upstream.sendall(re.sub(b"^(GET|PUT) " + PATH_PREFIX, rb"\1 ", chunk))
            return None

        def relay_responses(self, upstream):
            with suppress(OSError):
                while chunk := upstream.recv(65536):
                    self.request.sendall(chunk)
                self.request.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), RelayHandler) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}{PATH_PREFIX.decode()}"
        proxy.shutdown()
