package store

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

// etcd's client waits for a connection for as long as it is allowed to.
const (
	callTimeout = 3 * time.Second
	// bulkTimeout is for reading a whole snapshot or history.
	bulkTimeout = 30 * time.Second
)

// errConflict means that a transaction's guards no longer held, so it did nothing.
var errConflict = errors.New("the ring changed meanwhile")

// reply holds, for each operation of a transaction, the values that it read.
type reply struct {
	values   [][]*mvccpb.KeyValue
	revision int64
}

// single is the value that operation i read, or "" if its key is absent.
func (r reply) single(i int) string {
	if len(r.values[i]) == 0 {
		return ""
	}
	return string(r.values[i][0].Value)
}

// txn runs ops atomically and linearizably if the guards hold.
func (s *Store) txn(ctx context.Context, timeout time.Duration, guards []clientv3.Cmp, ops ...clientv3.Op) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := s.etcd.Txn(ctx).If(guards...).Then(ops...).Commit()
	switch {
	case err != nil:
		return reply{}, etcdError(err)
	case !response.Succeeded:
		return reply{}, errConflict
	}
	r := reply{revision: response.Header.GetRevision()}
	for _, op := range response.Responses {
		r.values = append(r.values, op.GetResponseRange().GetKvs())
	}
	return r, nil
}

// etcdError counts every failure as passing: after most, a write may have landed.
func etcdError(err error) error {
	if errors.Is(err, rpctypes.ErrNoSpace) {
		return ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "etcd is out of space; compact and defragment it, then disarm its alarm")
	}
	// Only etcd's own answers stay in the chain: the end of this call's time is not the caller's.
	if _, answered := errors.AsType[rpctypes.EtcdError](err); !answered {
		err = errors.New(err.Error())
	}
	return ring.Errorf(pb.Reason_REASON_UNAVAILABLE, "the coordinator cannot use its store: %w", err)
}

// holds is the guard that key has this value, or is absent if the value is empty.
// Revisions would not do: a restore reuses them.
func holds(key, value string) clientv3.Cmp {
	if value == "" {
		return clientv3.Compare(clientv3.CreateRevision(key), "=", 0)
	}
	return clientv3.Compare(clientv3.Value(key), "=", value)
}

func encode(m proto.Message) string { return string(ring.Encode(m)) }

// message is a pointer to the generated struct T.
type message[T any] interface {
	*T
	proto.Message
}

func decode[T any, M message[T]](value []byte) (M, error) {
	m := M(new(T))
	if err := proto.Unmarshal(value, m); err != nil {
		return nil, ring.Errorf(pb.Reason_REASON_CORRUPT, "a stored %s is damaged, or is not Ringward's: %v", m.ProtoReflect().Descriptor().Name(), err)
	}
	return m, nil
}

func decodeAll[T any, M message[T]](values []*mvccpb.KeyValue) ([]M, error) {
	messages := make([]M, len(values))
	for i, kv := range values {
		var err error
		if messages[i], err = decode[T, M](kv.Value); err != nil {
			return nil, err
		}
	}
	return messages, nil
}
