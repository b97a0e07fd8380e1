"""A stand-in for Nova's metadata API. It answers with the headers that it got."""

import sys

_SERVER = """
import http.server, json, sys
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({name.lower(): value for name, value in self.headers.items()}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
http.server.ThreadingHTTPServer((sys.argv[1], 8775), Echo).serve_forever()
"""


def serve_nova(network, host="nova.example.com"):
    network.serve(host, [sys.executable, "-c", _SERVER, network.server_address(host)])
