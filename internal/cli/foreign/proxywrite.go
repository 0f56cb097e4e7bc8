package foreign

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	pb "github.com/ringward/ringward/api/ringward/v1"
	"github.com/ringward/ringward/internal/ring"
	"github.com/ringward/ringward/internal/ring/scheme"
)

// DefaultListen is where the pool of a new configuration listens.
const DefaultListen = "127.0.0.1:22121"

// Pool is the part of a twemproxy configuration that places keys.
type Pool struct {
	hash, hashTag string
	servers       []string
}

// PoolOf fails unless a proxy can place every key as the ring does.
func PoolOf(r *ring.Ring) (*Pool, error) {
	return poolOf(r, func(*pb.Node) bool { return true })
}

// PoolOfUp is PoolOf without the nodes that are down or drained, as if the proxy had ejected them.
func PoolOfUp(r *ring.Ring) (*Pool, error) {
	if r.Settings().GetOnDown() == "fail" {
		return nil, errors.New("its on_down is fail, and a pool without a node would reroute that node's keys; leave --only-up out")
	}
	return poolOf(r, func(n *pb.Node) bool { return n.GetState() == pb.NodeState_NODE_STATE_UP })
}

func poolOf(r *ring.Ring, include func(*pb.Node) bool) (*Pool, error) {
	settings := r.Settings()
	switch {
	case settings.GetScheme() != proxyScheme:
		return nil, fmt.Errorf("it has scheme %q, and nutcracker places keys only as scheme %q does", settings.GetScheme(), proxyScheme)
	case r.Len() == 0:
		return nil, errors.New("it has no nodes, and nutcracker refuses a pool without servers")
	case len(r.Pins()) > 0:
		return nil, errors.New(`it has pins, and nutcracker would send their keys elsewhere; "pin --list" shows them, and "unpin" removes one`)
	}
	p := &Pool{hash: strings.TrimPrefix(settings.GetHash(), proxyHashPrefix), hashTag: settings.GetHashTag()}
	for _, node := range r.Nodes() {
		if !include(node) {
			continue
		}
		server, err := formatServer(node, scheme.Config{Scheme: proxyScheme}.HashedName(node.GetId(), node.GetHashName()))
		if err != nil {
			return nil, err
		}
		p.servers = append(p.servers, server)
	}
	if len(p.servers) == 0 {
		return nil, errors.New("no node is up, and nutcracker refuses a pool without servers")
	}
	return p, nil
}

// Into puts the pool into a configuration, which may be empty, and keeps all else
// that is there. An empty listen keeps the pool's. Without one, no pool is added
// beside others, so a mistaken name cannot leave the real pool behind the ring.
func (p *Pool) Into(config []byte, name, listen string) (updated []byte, warnings []string, err error) {
	document, pools, err := parsePools(bytes.NewReader(config))
	if err != nil {
		return nil, nil, err
	}
	if len(config) > 0 && !arePools(pools) {
		return nil, nil, errors.New("the file is not a nutcracker configuration, so it was left as it is; remove it or name another file")
	}
	if pools.get(name) == nil {
		if names := pools.keys(); len(names) > 0 && listen == "" {
			return nil, nil, fmt.Errorf("there is no pool %q; give --pool one of %s, or --listen to add it", name, strings.Join(names, ", "))
		}
		pools.set(name, &yaml.Node{Kind: yaml.MappingNode})
		listen = cmp.Or(listen, DefaultListen)
	}
	pool, err := choosePool(pools, name)
	if err != nil {
		return nil, nil, err
	}
	if listen != "" {
		pool.set("listen", scalar(listen))
	}
	if err := checkListen(pools, name); err != nil {
		return nil, nil, err
	}
	p.setPlacement(pool)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return nil, nil, err
	}
	return out.Bytes(), poolWarnings(pool), nil
}

// arePools tells a proxy's configuration from other YAML.
func arePools(pools mapping) bool {
	for _, name := range pools.keys() {
		pool := mapping{pools.get(name)}
		if pool.Kind != yaml.MappingNode || pool.get("listen") == nil && pool.get("servers") == nil {
			return false
		}
	}
	return len(pools.Content) > 0
}

func (p *Pool) setPlacement(pool mapping) {
	pool.set("hash", scalar(p.hash))
	if p.hashTag == "" {
		pool.remove("hash_tag")
	} else {
		pool.set("hash_tag", &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: p.hashTag})
	}
	pool.set("distribution", scalar(proxyDistribution))
	servers := &yaml.Node{Kind: yaml.SequenceNode}
	for _, server := range p.servers {
		servers.Content = append(servers.Content, scalar(server))
	}
	pool.set("servers", servers)
}
