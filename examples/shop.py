"""A small shop for the examples and the tutorial. Sign in as `ada` with the password `teapot`.

Usage: python shop.py [PORT]
"""

import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

PAGES, PER_PAGE = 12, 3
LOGIN_COOKIE = f"shop={secrets.token_hex()}"
SIGN_IN = """<h1>Sign in</h1><form method=post action=/login>
<p><label>Username <input name=username></label>
<p><label>Password <input name=password type=password></label>
<p><button>Continue</button></form>"""


def products(page: int) -> str:
    numbers = range((page - 1) * PER_PAGE + 1, page * PER_PAGE + 1)
    items = "".join(f"<li class=product><h2>Tea {n}</h2><span class=price>${n + 2}.50</span>" for n in numbers)
    following = f"<a href=/products/{page + 1}>Next</a>" if page < PAGES else ""
    return f"<h1>Products</h1><ul>{items}</ul>{following}"


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        pages = {f"/products/{page}": page for page in range(1, PAGES + 1)} | {"/": 1}
        if self.path not in pages:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif LOGIN_COOKIE in self.headers.get("Cookie", ""):
            self.show(products(pages[self.path]))
        else:
            self.show(SIGN_IN)

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        if form != {"username": ["ada"], "password": ["teapot"]}:
            self.show(SIGN_IN + "<p role=alert>The username or the password is wrong.")
            return
        self.send_response(HTTPStatus.SEE_OTHER)
        self.send_header("Set-Cookie", f"{LOGIN_COOKIE}; HttpOnly; Path=/")
        self.send_header("Location", "/products/1")
        self.end_headers()

    def show(self, body: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Tea shop</title><link rel=icon href=data:,>{body}".encode())

    def log_message(self, format: str, *args: object) -> None:
        """A line for each request would bury the output of the example that shares the terminal."""


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 3000), Shop) as server:
        print(f"The shop is at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
