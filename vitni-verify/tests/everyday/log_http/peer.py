"""A witness and a log that follow c2sp.org/tlog-witness, and share no code with ours.

It runs in the test's folder, as `peer.py site`, `witness`, `vkey` or `client URL`.
"""

import hashlib
import http.client
import http.server
import sys
import time
from base64 import b64decode, b64encode
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ed25519

KEY = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
NAME = "peer.example"
PLAIN, TIMESTAMPED = b"\x01", b"\x04"


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def text(data):
    return b64encode(data).decode()


def key_id(kind):
    return sha256(NAME.encode(), b"\n", kind, KEY.public_key().public_bytes_raw())[:4]


def vkey(kind):
    return f"{NAME}+{key_id(kind).hex()}+{text(kind + KEY.public_key().public_bytes_raw())}"


def signature_by(their_vkey, lines):
    """The public key in a vkey, and the signature of the one line that names it."""
    name, hex_id, key = their_vkey.strip().split("+", 2)
    decoded = [
        b64decode(line.split(" ")[2]) for line in lines if line.startswith(f"— {name} ")
    ]
    (signature,) = [data[4:] for data in decoded if data[:4].hex() == hex_id]
    return ed25519.Ed25519PublicKey.from_public_bytes(b64decode(key)[1:]), signature


def cosigned_message(seconds, body):
    return f"cosignature/v1\ntime {seconds}\n{body}".encode()


def split(count):
    return 1 << ((count - 1).bit_length() - 1)


def root(leaves):
    if len(leaves) == 1:
        return sha256(b"\x00", leaves[0])
    middle = split(len(leaves))
    return sha256(b"\x01", root(leaves[:middle]), root(leaves[middle:]))


def prove(old, leaves, is_old_root=True):
    """RFC 6962, section 2.1.2."""
    if old == len(leaves):
        return [] if is_old_root else [root(leaves)]
    middle = split(len(leaves))
    if old <= middle:
        return [*prove(old, leaves[:middle], is_old_root), root(leaves[middle:])]
    return [*prove(old - middle, leaves[middle:], False), root(leaves[:middle])]


def roots(old, new, proof, old_root):
    """Runs `prove` backwards, using up the proof, to give the old and the new root."""
    if old == new:
        return (old_root or proof.pop(),) * 2
    middle, sibling = split(new), proof.pop()
    if old <= middle:
        before, after = roots(old, middle, proof, old_root)
        return before, sha256(b"\x01", after, sibling)
    before, after = roots(old - middle, new - middle, proof, None)
    return sha256(b"\x01", sibling, before), sha256(b"\x01", sibling, after)


class Witness(http.server.BaseHTTPRequestHandler):
    """Anything but a good request or a conflict fails an assertion, and so gets no reply."""

    size, hash = 0, b""

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        assert self.path == "/add-checkpoint" and request.endswith("\n")
        top, body, signatures = request.split("\n\n")
        body += "\n"
        key, signature = signature_by(
            Path("trust").read_text().split()[0], signatures.split("\n")
        )
        key.verify(signature, body.encode())
        old, *proof = top.split("\n")
        if old != f"old {Witness.size}":
            return self.reply(409, "text/x.tlog.size", f"{Witness.size}\n")
        size, new_hash = int(body.split("\n")[1]), b64decode(body.split("\n")[2])
        proof = [b64decode(line) for line in proof]
        if Witness.size:
            assert roots(Witness.size, size, proof, Witness.hash) == (
                Witness.hash,
                new_hash,
            )
        assert not proof
        Witness.size, Witness.hash = size, new_hash
        now = int(time.time())
        signed = (
            key_id(TIMESTAMPED)
            + now.to_bytes(8, "big")
            + KEY.sign(cosigned_message(now, body))
        )
        # A client has to ignore the line of a key that it does not know.
        self.reply(
            200,
            "text/plain",
            f"— {NAME} {text(bytes(2432))}\n— {NAME} {text(signed)}\n",
        )

    def reply(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


def submit(connection, leaves, old=0):
    """Returns the status, after learning the witness's size if need be."""
    body = f"{NAME}\n{len(leaves)}\n{text(root(leaves))}\nan extension line\n"
    proof = "".join(text(node) + "\n" for node in (prove(old, leaves) if old else []))
    note = f"{body}\n— {NAME} {text(key_id(PLAIN) + KEY.sign(body.encode()))}\n"
    connection.request(
        "POST", "/add-checkpoint", f"old {old}\n{proof}\n{note}".encode()
    )
    response = connection.getresponse()
    reply = response.read().decode()
    if response.status == 409 and old == 0:
        assert response.headers[
            "Content-Type"
        ] == "text/x.tlog.size" and reply.endswith("\n")
        return submit(connection, leaves, int(reply))
    if response.status == 200:
        key, signature = signature_by(Path("w.vkey").read_text(), reply.split("\n"))
        key.verify(
            signature[8:], cosigned_message(int.from_bytes(signature[:8], "big"), body)
        )
    return response.status


def client(url):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    leaves = [str(number).encode() for number in range(400)]
    statuses = [submit(connection, leaves[:size]) for size in (1, 2, 3, 3, 8, 13, 300)]
    fork = submit(connection, leaves[1:])
    print(f"{statuses.count(200)} co-signatures, and the fork got {fork}")


def serve(handler):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    print(f"http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    server.serve_forever()


match sys.argv[1:]:
    case ["site"]:
        serve(http.server.SimpleHTTPRequestHandler)
    case ["witness"]:
        Path("peer.vkey").write_text(vkey(TIMESTAMPED) + "\n")
        serve(Witness)
    case ["vkey"]:
        print(vkey(PLAIN))
    case ["client", url]:
        client(url)
