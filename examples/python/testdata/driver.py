"""Answers each line of hex keys, a JSON list, with the watcher's state and the keys' nodes."""

import json
import sys

from ring import NoNode
from watcher import Watcher


def place(ring, key):
    try:
        key = key.decode()
    except UnicodeDecodeError:
        pass
    try:
        return ",".join(f"{node.id}@{node.address}" for node in ring.replicas(key))
    except (NoNode, ValueError):
        return ""


with Watcher(sys.argv[1]) as watcher:
    for line in sys.stdin:
        error, ring = watcher.error, watcher.ring
        answer = {
            "version": ring.stamp.version,
            "digest": ring.stamp.digest,
            "error": f"{type(error).__name__}: {error}" if error else "",
            "nodes": [place(ring, bytes.fromhex(key)) for key in json.loads(line)],
        }
        print(json.dumps(answer), flush=True)
