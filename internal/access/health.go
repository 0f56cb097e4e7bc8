package access

import "time"

// Expiry is when the serving certificate ends. There must be one.
func (a *Authority) Expiry() time.Time { return a.certificate.value.Load().Leaf.NotAfter }

// Failing tells, for each kind of file that was given, whether its present contents were refused.
func (a *Authority) Failing() map[string]bool {
	failing := map[string]bool{
		a.certificate.what: a.certificate.failing.Load(), a.roots.what: a.roots.failing.Load(), a.policy.what: a.policy.failing.Load(),
	}
	delete(failing, "")
	return failing
}
