package server

import (
	"context"
	"fmt"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
)

const (
	maxBatchKeys  = 100_000
	maxBatchBytes = 4 << 20
)

var errNoKey = ring.Errorf(pb.Reason_REASON_INVALID, "no key is given; set key, binary_key or position")

// Lookup implements the RPC.
func (s *Server) Lookup(ctx context.Context, request *pb.LookupRequest) (*pb.LookupResponse, error) {
	r, stale, err := s.readPopulated(ctx, request.GetRing(), request.GetRead())
	if err != nil {
		return nil, err
	}
	var position uint64
	switch kind := request.GetKind().(type) {
	case *pb.LookupRequest_Key:
		position, err = positionOf(r, kind.Key)
	case *pb.LookupRequest_BinaryKey:
		position, err = positionOf(r, string(kind.BinaryKey))
	case *pb.LookupRequest_Position:
		position = kind.Position
	default:
		err = errNoKey
	}
	if err != nil {
		return nil, err
	}
	within, err := r.Within(request.GetShuffleShard())
	if err != nil {
		return nil, err
	}
	response, err := within.Answer(position, request.GetStandIns())
	if err != nil {
		return nil, err
	}
	response.Stale = stale
	return response, nil
}

// LookupBatch implements the RPC.
func (s *Server) LookupBatch(ctx context.Context, request *pb.LookupBatchRequest) (*pb.LookupBatchResponse, error) {
	keys, textKeys := request.GetKeys(), request.GetTextKeys()
	if err := checkBatch(keys, textKeys); err != nil {
		return nil, err
	}
	r, stale, err := s.readPopulated(ctx, request.GetRing(), request.GetRead())
	if err != nil {
		return nil, err
	}
	positions := make([]uint64, len(keys)+len(textKeys))
	for i, key := range keys {
		switch kind := key.GetKind().(type) {
		case *pb.Key_Key:
			positions[i], err = positionOf(r, kind.Key)
		case *pb.Key_BinaryKey:
			positions[i], err = positionOf(r, string(kind.BinaryKey))
		case *pb.Key_Position:
			positions[i] = kind.Position
		default:
			err = errNoKey
		}
		if err != nil {
			return nil, fmt.Errorf("keys[%d]: %w", i, err)
		}
	}
	for i, key := range textKeys {
		if positions[len(keys)+i], err = positionOf(r, key); err != nil {
			return nil, fmt.Errorf("text_keys[%d]: %w", i, err)
		}
	}
	response, err := answerBatch(r, request.GetShuffleShard(), positions)
	if err != nil {
		return nil, err
	}
	response.Stale = stale
	return response, nil
}

func answerBatch(r *ring.Ring, within *pb.ShuffleShard, positions []uint64) (*pb.LookupBatchResponse, error) {
	if within == nil {
		return r.AnswerBatch(positions), nil
	}
	shard, err := r.ShuffleShardOf(within)
	if err != nil {
		return nil, err
	}
	return shard.AnswerBatch(positions)
}

// GetShuffleShard implements the RPC.
func (s *Server) GetShuffleShard(ctx context.Context, request *pb.GetShuffleShardRequest) (*pb.GetShuffleShardResponse, error) {
	r, stale, err := s.readPopulated(ctx, request.GetRing(), request.GetRead())
	if err != nil {
		return nil, err
	}
	shard, err := r.ShuffleShardOf(request.GetShuffleShard())
	if err != nil {
		return nil, err
	}
	response := shard.Describe()
	response.Stale = stale
	return response, nil
}

func checkBatch(keys []*pb.Key, textKeys []string) error {
	if count := len(keys) + len(textKeys); count > maxBatchKeys {
		return ring.Errorf(pb.Reason_REASON_INVALID, "a batch of %d keys is over the limit of %d; split it", count, maxBatchKeys)
	}
	size := 0
	for _, key := range keys {
		size += len(key.GetKey()) + len(key.GetBinaryKey())
	}
	for _, key := range textKeys {
		size += len(key)
	}
	if size > maxBatchBytes {
		return ring.Errorf(pb.Reason_REASON_INVALID, "a batch of %d bytes is over the limit of 4 MiB; split it", size)
	}
	return nil
}

func positionOf(r *ring.Ring, key string) (uint64, error) {
	if err := ring.CheckKey(len(key)); err != nil {
		return 0, err
	}
	return r.Placement().Position(key), nil
}

func (s *Server) readPopulated(ctx context.Context, name string, options *pb.ReadOptions) (r *ring.Ring, stale bool, err error) {
	r, age, err := s.store.Read(ctx, ringName(name), options)
	if err == nil && r.Len() == 0 {
		err = ring.Empty(r.Name())
	}
	return r, age.Stale(), err
}
