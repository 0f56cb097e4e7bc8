package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

// apiRead is one call in both of its forms. With a body, its HTTP form is a POST.
type apiRead struct {
	name string
	rpc  func() error
	path string
	body []byte
}

func measureAPIReads(ctx context.Context, l *lab) (result, error) {
	noOp, err := l.startNoOp()
	if err != nil {
		return result{}, err
	}
	noOpWeb := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer noOpWeb.Close()
	return l.matrix(ctx, "Reading through gRPC and HTTP", 3, func(s scene) ([]trial, error) {
		reads, err := l.apiReads(ctx, s)
		rpcs := []trial{repeated("*gRPC no-op*", l.readTurn, 1, bind(ctx, noOp.Lookup, &pb.LookupRequest{}))}
		pages := []trial{repeated("*HTTP no-op*", l.readTurn, 1, func() error { return fetch(noOpWeb.URL, nil) })}
		for _, read := range reads {
			rpcs = append(rpcs, repeated("gRPC "+read.name, l.readTurn, 1, read.rpc))
			pages = append(pages, repeated("HTTP "+read.name, l.readTurn, 1, func() error { return fetch(l.webURL+read.path, read.body) }))
		}
		return append(rpcs, pages...), err
	})
}

func (l *lab) apiReads(ctx context.Context, s scene) ([]apiRead, error) {
	const ring = "/v1/rings/" + sceneRing
	lookUp := func(name, key string) apiRead {
		return apiRead{name, bind(ctx, l.api.Lookup, &pb.LookupRequest{Kind: &pb.LookupRequest_Key{Key: key}}), ring + "/lookup?key=" + url.QueryEscape(key), nil}
	}
	usual := &pb.LookupRequest_Key{Key: "user:42"}
	batch := &pb.LookupBatchRequest{TextKeys: newKeys(batchKeys).text}
	body, err := protojson.Marshal(batch)
	reads := []apiRead{
		lookUp("Lookup", usual.Key), lookUp("Lookup, 4 KB key", keysOfLength(1, longKeyBytes)[0]),
		{"Lookup with stand-ins", bind(ctx, l.api.Lookup, &pb.LookupRequest{Kind: usual, StandIns: true}), ring + "/lookup?key=user:42&stand_ins=true", nil},
		{fmt.Sprint("LookupBatch of ", batchKeys), bind(ctx, l.api.LookupBatch, batch), ring + "/lookup-batch", body},
		{"GetRing", bind(ctx, l.api.GetRing, &pb.GetRingRequest{}), ring, nil},
		{"GetLayout", bind(ctx, l.api.GetLayout, &pb.GetLayoutRequest{}), ring + "/layout", nil},
		{"GetStatus", bind(ctx, l.api.GetStatus, &pb.GetStatusRequest{}), "/v1/status", nil},
		{"ListRings", bind(ctx, l.api.ListRings, &pb.ListRingsRequest{}), "/v1/rings", nil},
		{"GetHistory", bind(ctx, l.api.GetHistory, &pb.GetHistoryRequest{}), ring + "/history", nil},
		{"GetLoad", bind(ctx, l.api.GetLoad, &pb.GetLoadRequest{}), ring + "/load", nil},
	}
	if s.moving {
		return append(reads, apiRead{"ListMoves", bind(ctx, l.api.ListMoves, &pb.ListMovesRequest{}), ring + "/moves", nil}), err
	}
	// With StandIns it answers even if all of the tenant's nodes are down.
	within := &pb.LookupRequest{Kind: usual, StandIns: true, ShuffleShard: &pb.ShuffleShard{Tenant: "acme", Size: tenantNodes}}
	return append(reads, apiRead{
		fmt.Sprint("Lookup in a shuffle shard of ", tenantNodes), bind(ctx, l.api.Lookup, within),
		fmt.Sprint(ring, "/lookup?key=user:42&stand_ins=true&shuffle_shard.tenant=acme&shuffle_shard.size=", tenantNodes), nil,
	}), err
}

func bind[Request, Response any](ctx context.Context, method func(context.Context, Request, ...grpc.CallOption) (Response, error), request Request) func() error {
	return func() error {
		_, err := method(ctx, request)
		return err
	}
}

// fetch reads a whole answer, and does not parse it.
func fetch(address string, body []byte) error {
	var response *http.Response
	var err error
	if body == nil {
		response, err = http.Get(address)
	} else {
		response, err = http.Post(address, "application/json", bytes.NewReader(body))
	}
	if err != nil {
		return err
	}
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
