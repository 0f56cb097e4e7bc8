package store

import (
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// keys lays a store out under its prefix:
//
//	meta                                        Meta
//	heads/RING                                  Head
//	rings/RING/commits/VERSION                  Commit
//	rings/RING/deltas/VERSION                   Delta, unless the version has none
//	rings/RING/snapshots/VERSION/WRITER/PART    Snapshot
//	rings/RING/spent/VERSION                    Spent, in pages; the last says what is forgotten
//	turns/RING/LEASE                            a writer waiting for its turn
//	staged                                      the snapshots of a restore that has not landed, one prefix a line
//	candidates/LEASE                            Coordinator, while it runs
type keys struct{ prefix string }

func newKeys(prefix string) keys { return keys{strings.TrimSuffix(prefix, "/") + "/"} }

func (k keys) meta() string            { return k.prefix + "meta" }
func (k keys) staged() string          { return k.prefix + "staged" }
func (k keys) candidates() string      { return k.prefix + "candidates/" }
func (k keys) heads() string           { return k.prefix + "heads/" }
func (k keys) head(name string) string { return k.heads() + name }
func (k keys) ring(name string) string { return k.prefix + "rings/" + name + "/" }
func (k keys) turn(name string) string { return k.prefix + "turns/" + name }

func (k keys) commits(name string) series   { return series(k.ring(name) + "commits/") }
func (k keys) deltas(name string) series    { return series(k.ring(name) + "deltas/") }
func (k keys) snapshots(name string) series { return series(k.ring(name) + "snapshots/") }
func (k keys) spent(name string) series     { return series(k.ring(name) + "spent/") }

// parts is the prefix of one writer's snapshot.
func (k keys) parts(name string, version uint64, writer string) string {
	return k.snapshots(name).at(version) + "/" + writer + "/"
}

// historyBefore deletes what a ring keeps of earlier versions.
func (k keys) historyBefore(name string, version uint64) []clientv3.Op {
	return []clientv3.Op{k.commits(name).deleteBefore(version), k.deltas(name).deleteBefore(version), k.snapshots(name).deleteBefore(version)}
}

// series is a prefix under which keys sort by version.
type series string

func (s series) at(version uint64) string { return fmt.Sprintf("%s%020d", string(s), version) }

// get reads versions from first up to, but not including, end.
func (s series) get(first, end uint64, options ...clientv3.OpOption) clientv3.Op {
	return clientv3.OpGet(s.at(first), append(options, clientv3.WithRange(s.at(end)))...)
}

func (s series) getAll() clientv3.Op { return clientv3.OpGet(string(s), clientv3.WithPrefix()) }

func (s series) deleteBefore(version uint64) clientv3.Op {
	return clientv3.OpDelete(string(s), clientv3.WithRange(s.at(version)))
}
