package cli

import "github.com/google/renameio/v2/maybe"

func replaceSecret(path string, content []byte) error { return maybe.WriteFile(path, content, 0o600) }
