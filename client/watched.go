package client

// Watched is one open [Ring] at one moment.
type Watched struct {
	Ring    string
	Version uint64
	Status
}

// Watched reports on the client's open rings, in no order. That includes those which
// members and gRPC connections follow, so a name can come more than once.
func (c *Client) Watched() []Watched {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []Watched
	for r := range c.rings {
		if view := r.Snapshot(); view != nil {
			all = append(all, Watched{view.ring.Name(), view.Version(), r.Status()})
		}
	}
	return all
}
