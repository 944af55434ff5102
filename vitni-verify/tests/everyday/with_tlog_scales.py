"""Reads our log, or writes one of its own, with tlog-scales. It runs in the test's folder."""

import base64
import functools
import http.server
import sys
import threading
from pathlib import Path

from tlog_scales import backend, reader, signing, tiles, tlog, writer


def trusted_signatures(checkpoint: tlog.Checkpoint) -> int:
    vkeys = map(signing.Vkey.from_string, Path("trust").read_text().split())
    valid = signing.VkeySet(*vkeys).verify(checkpoint.signatures, checkpoint)
    assert len(valid) == len(checkpoint.signatures)
    return len(valid)


def read(indexes: list[str]) -> None:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="log")
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    log = reader.TilesReader(backend.HttpBackend(f"http://127.0.0.1:{server.server_port}"))

    head = log.get_checkpoint()
    assert log.calculate_root_hash() == head.root_hash
    saved = tlog.Checkpoint.from_text(Path("saved").read_text(encoding="utf-8"))
    log.get_consistency_proof(saved.size, head.size).check(saved.root_hash, head.root_hash)
    print(f"{head.size} entries, {trusted_signatures(head)} signatures")

    for index in map(int, indexes):
        top, note = Path(f"{index}.tlog-proof").read_text(encoding="utf-8").split("\n\n", 1)
        assert top.splitlines()[:2] == ["c2sp.org/tlog-proof@v1", f"index {index}"]
        checkpoint = tlog.Checkpoint.from_text(note)
        assert trusted_signatures(checkpoint) >= 2
        path = [base64.b64decode(line) for line in top.splitlines()[2:]]
        entry = log.get_entry(index)
        proof = tlog.InclusionProof(index, checkpoint.size, path)
        proof.check(tiles.leaf_hash(entry), checkpoint.root_hash)
        print(entry.decode(), end="")


def write() -> None:
    signer = signing.PlainEd25519Signer("example.com/theirs", bytes(range(32)))
    # We do not know this one's algorithm, and have to pass over its line.
    witness = signing.MLDSA44CosignatureSigner("example.com/witness", bytes(32))
    others = [b"not a receipt's entry" * (number % 7) for number in range(300)]
    log = writer.TilesWriter.create(Path("theirs"), signer.vkey.name)
    for leaf in [*others, Path("entry").read_bytes(), *others]:
        log.add_leaf(leaf)
    log.commit([signer, witness])

    stored = reader.TilesReader(backend.LocalBackend(Path("theirs")))
    head = stored.get_checkpoint()
    path = stored.get_inclusion_proof(len(others), head.size).node_hashes
    lines = ["c2sp.org/tlog-proof@v1", f"index {len(others)}"]
    lines += [base64.b64encode(node).decode() for node in path]
    Path("their.tlog-proof").write_text("\n".join([*lines, "", head.serialize()]), encoding="utf-8")
    print(signer.vkey.serialize())


if sys.argv[1] == "write":
    write()
else:
    read(sys.argv[2:])
