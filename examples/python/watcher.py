"""Keeps a ring current by following WatchRing."""

import ipaddress
import itertools
import logging
import random
import re
import threading

import grpc

from ring import Corrupt, Ring, RingError, Unsupported
from ringward.v1 import coordinator_pb2 as rpc
from ringward.v1 import ring_pb2 as pb

SILENCE_SECONDS = 4
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 5

log = logging.getLogger("ringward")


class Unavailable(RingError):
    """A coordinator cannot be reached, is silent, lags or has lost its store."""


class Refused(RingError):
    """The ring does not exist, or the coordinator has another store or denies the call."""


class Watcher:
    """Follows one ring in a background thread until it is closed.

    `ring` is the last good version. `error` tells why it may be out of date, and is
    None while a coordinator confirms it. Any thread may read both.

    The constructor returns once it has the ring. Without `credentials` it speaks plain text,
    and takes a `token` only for loopback addresses.
    """

    def __init__(self, servers: str, name="default", *, timeout=10.0, credentials=None, token=None):
        self.ring: Ring | None = None
        self.error: Exception | None = Unavailable(f"no answer from {servers}")
        self._servers = [server.strip() for server in servers.split(",")]
        self._name, self._credentials = name, credentials
        self._metadata = [] if token is None else [_authorization(token, self._servers if credentials is None else [])]
        self._need_snapshot = False
        self._pause = FIRST_PAUSE_SECONDS
        self._call = None
        self._answered, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="ringward", daemon=True)
        self._thread.start()
        self._answered.wait(timeout)
        error = self.error
        if self.ring is None:
            self.close()
            raise error

    def close(self):
        """Stop following. `ring` stays usable."""
        self._closed.set()
        if self._call is not None:
            self._call.cancel()
        self._thread.join()
        self.error = Unavailable("the watcher is closed")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _run(self):
        random.shuffle(self._servers)
        for server in itertools.cycle(self._servers):
            try:
                with self._dial(server) as channel:
                    self._follow(channel)
            except Exception as error:  # Were the thread to die, the ring would age unnoticed.
                if self._closed.is_set():
                    return
                if str(error) != str(self.error):
                    log.warning("no updates of ring %r from %s: %s", self._name, server, error)
                self.error = error
                self._need_snapshot |= isinstance(error, Corrupt)
                if isinstance(error, (Refused, Unsupported)):
                    self._answered.set()
            if self._closed.wait(self._pause * random.uniform(0.5, 1)):
                return
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)

    def _dial(self, server):
        # A connection of its own each time, as one that other channels keep open may be dead.
        options = [("grpc.use_local_subchannel_pool", 1)]
        if self._credentials is None:
            # A proxy would pass a token on, in clear.
            return grpc.insecure_channel(server, options + [("grpc.enable_http_proxy", int(not self._metadata))])
        return grpc.secure_channel(server, self._credentials, options)

    def _follow(self, channel):
        snapshot = pb.Snapshot()
        for update in self._updates(channel):
            match update.WhichOneof("update"):
                case "snapshot":
                    snapshot.MergeFrom(update.snapshot.part)
                    if update.snapshot.last:
                        self._take(snapshot)
                        snapshot = pb.Snapshot()
                case "delta" if self.ring is not None:
                    self.ring = self.ring.after(update.delta)
                case "heartbeat" if update.heartbeat.stale:
                    raise Unavailable("the coordinator has lost its store")
                case "heartbeat":
                    self.error, self._pause = None, FIRST_PAUSE_SECONDS
                    self._answered.set()
                case "delta":
                    raise Corrupt("a delta came before any snapshot")
                case _:
                    raise Unsupported("the coordinator sent a kind of update from a later release")

    def _take(self, snapshot):
        if self.ring is not None:
            old, new = self.ring.stamp, snapshot.stamp
            if new.store_id != old.store_id:
                raise Refused(f"the coordinator has store {new.store_id}, not {old.store_id}")
            if (new.epoch, new.version) <= (old.epoch, old.version) and new != old:
                raise Unavailable(f"the coordinator's ring is not later than version {old.version} of epoch {old.epoch}")
        self.ring = Ring.from_snapshot(snapshot)
        self._need_snapshot = False
        self._answered.set()

    def _updates(self, channel):
        """Yield the messages of one stream, and raise a RingError when it ends."""
        watch = channel.unary_stream(
            "/ringward.v1.CoordinatorService/WatchRing",
            request_serializer=rpc.WatchRingRequest.SerializeToString,
            response_deserializer=rpc.WatchRingResponse.FromString,
        )
        have = self.ring.stamp if self.ring else None
        request = rpc.WatchRingRequest(ring=self._name, have=have, snapshot=self._need_snapshot)
        call = self._call = watch(request, metadata=self._metadata)
        while not self._closed.is_set():
            watchdog = threading.Timer(SILENCE_SECONDS, call.cancel)
            watchdog.start()
            try:
                update = next(call)
            except StopIteration:
                raise Unavailable("the coordinator ended the stream") from None
            except grpc.RpcError as error:
                raise _translate(error) from None
            finally:
                watchdog.cancel()
            yield update


def _authorization(token, plain_servers):
    token = token.lstrip("\ufeff").strip()
    if not re.fullmatch("[!-~]+", token):
        raise ValueError("the token is not one word of printable ASCII")
    for server in plain_servers:
        if not _is_loopback(server):
            raise ValueError(f"the token would go in clear to {server}; use TLS, or an address such as 127.0.0.1")
    return "authorization", f"Bearer {token}"


def _is_loopback(server):
    """Only an IP address counts, as gRPC does not tell where a name has led."""
    try:
        return ipaddress.ip_address(server.rpartition(":")[0].strip("[]")).is_loopback
    except ValueError:
        return False


def _translate(error):
    code = grpc.StatusCode
    match error.code():
        case code.CANCELLED:
            return Unavailable(f"the coordinator was silent for {SILENCE_SECONDS} s")
        case code.NOT_FOUND | code.FAILED_PRECONDITION | code.INVALID_ARGUMENT:
            return Refused(error.details())
        case code.UNAUTHENTICATED | code.PERMISSION_DENIED:
            return Refused(f"access is denied: {error.details()}")
        case _:
            return Unavailable(error.details())
