package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/client"
)

const (
	hotRing                = "hot"
	hotNodes, requestCount = 4, 2000
	readHot, writeHot      = "front-page", "likes"
)

// tellHotKeys has one key take all reads, and then another all writes.
func tellHotKeys(ctx context.Context, out io.Writer, coordinator *client.Client) (err error) {
	settings := &pb.Settings{HotKeys: new(true), LoadInterval: durationpb.New(200 * time.Millisecond)}
	if _, err := coordinator.API().CreateRing(ctx, &pb.CreateRingRequest{Ring: hotRing, Settings: settings}); err != nil {
		return err
	}
	for i := range hotNodes {
		stop, startErr := startNode(ctx, coordinator, fmt.Sprint("node-", i+1))
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	ring, err := coordinator.Watch(ctx, hotRing)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe busiest of %d nodes, when one key takes every request.\n\n", hotNodes)
	if err := spreadReads(ctx, out, ring); err != nil {
		return err
	}
	return splitWrites(ctx, out, ring)
}

func spreadReads(ctx context.Context, out io.Writer, ring *client.Ring) error {
	if err := measure(ctx, out, "reads go to the owner", ring.Lookup, http.MethodGet, readHot); err != nil {
		return err
	}
	// A real caller always reads by LookupReader, and waits for nothing.
	anyReader := func(key string) (*client.Node, error) { return ring.Snapshot().LookupReader(key) }
	for !ring.Snapshot().IsHot(readHot) {
		if _, _, err := ask(ctx, anyReader, http.MethodGet, readHot); err != nil {
			return err
		}
	}
	return measure(ctx, out, "the ring publishes the key as hot", anyReader, http.MethodGet, readHot)
}

func splitWrites(ctx context.Context, out io.Writer, ring *client.Ring) error {
	if err := measure(ctx, out, "writes go to the owner", ring.Lookup, http.MethodPost, writeHot); err != nil {
		return err
	}
	split, err := ring.Snapshot().SplitKey(writeHot, hotNodes)
	if err != nil {
		return err
	}
	if err := measure(ctx, out, "the key is split", ring.Lookup, http.MethodPost, split.Write...); err != nil {
		return err
	}
	total := 0
	for _, key := range split.Read {
		_, value, err := ask(ctx, ring.Lookup, http.MethodGet, key)
		if err != nil {
			return err
		}
		total += value
	}
	fmt.Fprintf(out, "\nThe split key's parts add up to %d of %d writes.\n", total, 2*requestCount)
	return nil
}

// measure sends requests for the keys in turn, and prints the busiest node's share.
func measure(ctx context.Context, out io.Writer, title string, lookup func(string) (*client.Node, error), method string, keys ...string) error {
	taken := map[string]float64{}
	for i := range requestCount {
		id, _, err := ask(ctx, lookup, method, keys[i%len(keys)])
		if err != nil {
			return err
		}
		taken[id]++
	}
	fmt.Fprintf(out, "%-34s takes %3.0f%%\n", title, 100*slices.Max(slices.Collect(maps.Values(taken)))/requestCount)
	return nil
}
