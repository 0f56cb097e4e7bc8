package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const hashPrefix = "sha256:"

// A token has at least 128 random bits, so its hash needs no salt and no stretching.
type tokenHash [sha256.Size]byte

// NewToken makes a bearer token. Its prefix lets a scanner for secrets know it.
func NewToken() string { return "ringward_" + rand.Text() }

// HashToken gives a token as the access file lists it.
func HashToken(token string) string {
	hash := sha256.Sum256([]byte(token))
	return hashPrefix + hex.EncodeToString(hash[:])
}

func parseHash(text string) (hash tokenHash, ok bool) {
	digits, prefixed := strings.CutPrefix(text, hashPrefix)
	decoded, err := hex.DecodeString(digits)
	if !prefixed || err != nil || len(decoded) != len(hash) {
		return hash, false
	}
	return tokenHash(decoded), true
}
