"""An HTTP service that turns the HTML in a POST to /pdf or /png into a document or a picture.

Usage: python render_service.py [PORT]
"""

import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from browserd import BrowserdError, Client

MAX_BYTES = 10 << 20

# A caller would rather hear of a full pool after ten seconds than wait for minutes.
client = Client(pool_timeout=10)


def render(html: str, as_pdf: bool) -> tuple[str, bytes]:
    """Each document gets a session of its own, which is offline so that the HTML can fetch nothing."""
    with client.session(offline=True, viewport={"width": 1200, "height": 630}) as page:
        page.set_content(html)
        if as_pdf:
            return "application/pdf", page.pdf(paper="a4", print_background=True).pdf
        return "image/png", page.screenshot().image


class Renderer(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, explain=f"Send at most {MAX_BYTES} bytes, with a Content-Length")
            return
        html = self.rfile.read(int(length)).decode(errors="replace")
        if self.path not in ("/pdf", "/png"):
            self.send_error(HTTPStatus.NOT_FOUND, explain="Post to /pdf or /png")
            return
        try:
            mime_type, content = render(html, as_pdf=self.path == "/pdf")
        except BrowserdError as error:
            self.send_error(HTTPStatus.BAD_GATEWAY, explain=str(error))
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", mime_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


if __name__ == "__main__":
    with client, ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 3001), Renderer) as server:
        print(f"The service is at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
