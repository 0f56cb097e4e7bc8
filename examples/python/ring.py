"""One version of a ring: its digest, the next version, and where keys go."""

import struct
from itertools import accumulate, chain

from xxhash import xxh3_64_intdigest as xxh3

from ringward.v1 import ring_pb2 as pb

MAX_KEY_BYTES = 64 * 1024

# By name, because stubs from a later release parse fields that this code does not obey.
KNOWN_SETTINGS = {
    "scheme", "hash", "hash_tag", "shards", "replicas", "on_down",
    # These steer the coordinator alone.
    "max_overload", "grace", "balance_load", "max_churn", "hot_keys", "load_interval",
}


class RingError(Exception):
    """The base of this client's errors."""


class Unsupported(RingError):
    """The ring places keys in a way that this client does not implement."""


class Corrupt(RingError):
    """An update is malformed, out of order or does not match its digest."""


class NoNode(RingError):
    """The ring is empty, or no node is up for the key."""


class Ring:
    """A version that never changes. Do not change the nodes that it gives you."""

    def __init__(self, stamp, settings, entries, table, pins, hot_keys):
        _check_supported(settings, pins)
        if _digest(settings, entries.values(), table, pins, hot_keys) != stamp.digest:
            raise Corrupt(f"version {stamp.version} does not match its digest {stamp.digest}")
        self.stamp, self.settings = stamp, settings
        self._entries, self._table, self._pins, self._hot_keys = entries, table, pins, hot_keys
        self._k = min(settings.replicas, len(entries))
        self._up = {e.node.id: e.node for e in entries.values() if e.node.state == pb.NODE_STATE_UP}
        self._shard_pins = {p.shard: p for p in pins.pins if p.HasField("shard")}
        self._position_pins = {p.position: p for p in pins.pins if p.HasField("position")}

    @classmethod
    def from_snapshot(cls, snapshot):
        entries = {entry.slot: entry for entry in snapshot.entries}
        table = b"".join(snapshot.table)
        return cls(snapshot.stamp, snapshot.settings, entries, table, snapshot.pins, snapshot.hot_keys)

    def after(self, delta):
        """Return the next version."""
        old, new = self.stamp, delta.stamp
        if (new.store_id, new.epoch, new.version) != (old.store_id, old.epoch, old.version + 1):
            raise Corrupt(f"the delta to version {new.version} does not follow version {old.version}")
        entries = dict(self._entries)
        for slot in delta.removed_slots:
            entries.pop(slot, None)
        entries.update((entry.slot, entry) for entry in delta.entries)
        table = bytearray(self._table)
        try:
            for cell, slot in zip(accumulate(delta.cell_gaps), delta.cell_slots):
                struct.pack_into("<H", table, 2 * cell, slot)
        except struct.error as error:
            raise Corrupt(f"the delta to version {new.version} does not fit the table") from error
        pins = delta.pins if delta.HasField("pins") else self._pins
        hot_keys = delta.hot_keys if delta.HasField("hot_keys") else self._hot_keys
        return Ring(new, self.settings, entries, bytes(table), pins, hot_keys)

    def lookup(self, key: str | bytes) -> pb.Node:
        """Return the node for the key's calls, or raise NoNode."""
        return self.replicas(key)[0]

    def replicas(self, key: str | bytes) -> list[pb.Node]:
        """Return the key's replicas that are up, primary first, or else one stand-in."""
        position = self.position(key)
        if not self._entries:
            raise NoNode("the ring is empty; add a node")
        shard = position * self.settings.shards >> 64
        owners = self._pinned(self._position_pins.get(position), self._owners(shard))
        if up := [node for node in owners if node.id in self._up]:
            return up
        if self._up and self.settings.on_down != "fail":
            return [next(node for node in self._stand_ins(shard, position) if node.id in self._up)]
        raise NoNode(f"the key's owner {owners[0].id!r} is not up")

    def position(self, key: str | bytes) -> int:
        """Return the key's place on the circle. Text is hashed as UTF-8."""
        data = key.encode() if isinstance(key, str) else key
        if len(data) > MAX_KEY_BYTES:
            raise ValueError(f"the key has {len(data)} bytes; the limit is {MAX_KEY_BYTES}")
        if tag := self.settings.hash_tag.encode():
            tagged, closed, _ = data.partition(tag[:1])[2].partition(tag[1:])
            if tagged and closed:
                data = tagged
        return xxh3(data)

    def _stand_ins(self, shard, position):
        for following in chain(range(shard + 1, self.settings.shards), range(shard)):
            yield from self._owners(following)
        nodes = [entry.node for entry in sorted(self._entries.values(), key=lambda entry: entry.rank)]
        start = position % len(nodes)
        yield from nodes[start:] + nodes[:start]

    def _owners(self, shard):
        slots = struct.unpack_from(f"<{self._k}H", self._table, 2 * self._k * shard)
        return self._pinned(self._shard_pins.get(shard), [self._entries[slot].node for slot in slots])

    def _pinned(self, pin, owners):
        if pin is None:
            return owners
        chosen = [self._up[name] for name in pin.node_ids if name in self._up]
        if not chosen:
            return owners
        for node in owners:
            if all(node.zone != other.zone for other in chosen):
                chosen.append(node)
        chosen += [node for node in owners if node not in chosen]
        return chosen[: self._k]


def _check_supported(settings, pins):
    for name, known in ("scheme", ["balanced"]), ("hash", ["xxh3"]), ("on_down", ["", "fail"]):
        if (value := getattr(settings, name)) not in known:
            raise Unsupported(f"this client does not implement the {name} {value!r}; use the Lookup call")
    for field, _ in settings.ListFields():
        if field.name not in KNOWN_SETTINGS:
            raise Unsupported(f"this client does not implement the setting {field.name!r}; use the Lookup call")
    rules = pb.Snapshot(settings=settings, pins=pins)
    size = rules.ByteSize()
    rules.DiscardUnknownFields()
    if rules.ByteSize() != size:
        raise Unsupported("the ring has a setting or a pin from a later release; use the Lookup call")


def _digest(settings, entries, table, pins, hot_keys):
    words = [_hash(settings), sum(map(_hash, entries)) % 2**64, xxh3(table)]
    if pins.pins or hot_keys.keys:
        words += [_hash(pins), _hash(hot_keys)]
    return f"{xxh3(struct.pack(f'<{len(words)}Q', *words)):016x}"


def _hash(message):
    return xxh3(message.SerializeToString())
