"""Print each key's nodes, as `coordinator lookup -o tsv` does."""

import argparse
import os
import sys

from ring import RingError
from watcher import Watcher

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--server", default="127.0.0.1:7400", help="coordinators, comma-separated")
parser.add_argument("--ring", default="default")
parser.add_argument("keys", nargs="+", metavar="KEY")
args = parser.parse_args()

try:
    with Watcher(args.server, args.ring) as watcher:
        for key in args.keys:
            nodes = watcher.ring.replicas(os.fsencode(key))
            print(key, ",".join(node.id for node in nodes), sep="\t")
except (RingError, ValueError) as error:
    sys.exit(f"lookup: {error}")
