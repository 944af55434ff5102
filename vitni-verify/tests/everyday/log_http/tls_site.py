"""Serves the test's folder over https, with a certificate that it writes to `site.pem`.

A path that begins `/moved/` is redirected to the rest of the path. One that begins `/plain/` is
redirected to the plain http server whose URL is the argument.
"""

import datetime
import http.server
import ipaddress
import ssl
import sys
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Site(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        _, first, rest = self.path.split("/", 2)
        if first not in ("moved", "plain"):
            return super().do_GET()
        self.send_response(302)
        self.send_header(
            "Location", f"{sys.argv[1] if first == 'plain' else ''}/{rest}"
        )
        self.send_header("Content-Length", "0")
        self.end_headers()


key = ec.generate_private_key(ec.SECP256R1())
name = x509.Name.from_rfc4514_string("CN=site")
now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
address = x509.SubjectAlternativeName(
    [x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
)
builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
Path("site.pem").write_bytes(certificate.public_bytes(pem))
Path("site.key").write_bytes(
    key.private_bytes(pem, pkcs8, serialization.NoEncryption())
)

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("site.pem", "site.key")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(f"https://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
server.serve_forever()
