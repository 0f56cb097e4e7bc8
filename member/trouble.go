package member

// Trouble is why the latest registration or renewal failed, and nil if it did not. The
// member goes on trying; while that lasts, its lease may run out. A revoked credential
// matches [client.ErrUnauthenticated]. Trouble does not use the network.
func (m *Member) Trouble() error {
	if err := m.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

func (m *Member) noteOutcome(err error) {
	if err != nil {
		err = refusal{err}
	}
	m.trouble.Store(&err)
}
