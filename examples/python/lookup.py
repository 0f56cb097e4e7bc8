"""Print each key's nodes, as `coordinator lookup -o tsv` does."""

import argparse
import os
import sys
from pathlib import Path

import grpc

from ring import RingError
from watcher import Watcher

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--server", default="127.0.0.1:7400", help="coordinators, comma-separated")
parser.add_argument("--ring", default="default")
parser.add_argument("--ca-file", type=Path, help="connect by TLS, trusting these PEM certificates")
parser.add_argument("--token-file", type=Path, help="a file that holds a token; $RINGWARD_TOKEN takes the token itself")
parser.add_argument("keys", nargs="+", metavar="KEY")
args = parser.parse_args()

try:
    credentials = grpc.ssl_channel_credentials(args.ca_file.read_bytes()) if args.ca_file else None
    token = args.token_file.read_text("utf-8") if args.token_file else os.environ.get("RINGWARD_TOKEN") or None
    with Watcher(args.server, args.ring, credentials=credentials, token=token) as watcher:
        for key in args.keys:
            nodes = watcher.ring.replicas(os.fsencode(key))
            print(key, ",".join(node.id for node in nodes), sep="\t")
except OSError as error:
    sys.exit(f"lookup: cannot read --ca-file or --token-file: {error.strerror}")
except (RingError, ValueError) as error:
    sys.exit(f"lookup: {error}")
