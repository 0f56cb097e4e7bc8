package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"

	"github.com/ringward/ringward/client"
	"github.com/ringward/ringward/member"
)

// startNode runs a server of counters that reports its load, which memcached cannot.
// POST adds one to a key; GET gives its value.
func startNode(ctx context.Context, coordinator *client.Client, id string) (stop func() error, err error) {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	m, err := member.Join(ctx, coordinator, hotRing, client.Node{ID: id, Address: server.Listener.Addr().String()})
	if err != nil {
		server.Close()
		return nil, err
	}
	stop = func() error {
		defer server.Close()
		return m.Leave(ctx)
	}
	meter, err := m.Meter(ctx)
	if err != nil {
		return nil, errors.Join(err, stop())
	}
	var mu sync.Mutex
	counters := map[string]int{}
	routes.HandleFunc("/{key}", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("key")
		meter.Record(key)
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodPost {
			counters[key]++
		}
		fmt.Fprint(w, counters[key])
	})
	return stop, nil
}

// ask sends one request to the node that lookup names.
func ask(ctx context.Context, lookup func(string) (*client.Node, error), method, key string) (id string, value int, err error) {
	node, err := lookup(key)
	if err != nil {
		return "", 0, err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+node.Address+"/"+url.PathEscape(key), nil)
	if err != nil {
		return "", 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", 0, err
	}
	_, err = fmt.Fscan(response.Body, &value)
	return node.ID, value, errors.Join(err, response.Body.Close())
}
