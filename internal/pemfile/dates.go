package pemfile

import (
	"crypto/x509"
	"errors"
	"fmt"
	"time"
)

// ErrNotYetValid marks a certificate that time alone will mend.
var ErrNotYetValid = errors.New("the certificate is not yet valid")

// CheckDates fails unless at least one of the certificates is valid now.
func CheckDates(certificates ...*x509.Certificate) (err error) {
	now := time.Now()
	for _, c := range certificates {
		switch {
		case now.Before(c.NotBefore):
			err = fmt.Errorf("%w: it starts at %s; wait, or check the clocks", ErrNotYetValid, c.NotBefore.Format(time.RFC3339))
		case !now.After(c.NotAfter):
			return nil
		case err == nil:
			err = fmt.Errorf("the certificate expired at %s; renew it", c.NotAfter.Format(time.RFC3339))
		}
	}
	return err
}
