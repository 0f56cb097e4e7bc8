package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/ringward/ringward/api/ringward/v1"
)

func TestKeysCannotDriveATerminalThroughJSON(t *testing.T) {
	t.Parallel()
	const key, escaped = "é\x7f\u009b\u202e\U000e0041", `é\u007f\u009b\u202e\udb40\udc41`
	sh, _ := newShell(t)
	assert.Equal(t, `"`+escaped+`"`, string(printableJSON([]byte(`"`+key+`"`))))

	for _, pinned := range []string{key, "a\u202eb"} {
		sh.reading(`{"nodes": [{"id": "n0"}], "pins": [{"key": "` + pinned + `", "nodes": ["n0"]}]}`).ok("apply --file -")
		for _, line := range []string{"pin --list -o json", "ring export -o json", "ring export"} {
			out := sh.ok(line)
			assert.Contains(t, strings.ToLower(out), `\u202e`, line)
			assert.False(t, strings.ContainsAny(out, strings.TrimPrefix(key, "é")), line)
		}
		assert.Equal(t, pinned, decode(t, sh.ok("ring show -o json"), &pb.GetRingResponse{}).GetRing().GetPins()[0].GetKey())
		assert.Contains(t, sh.reading(sh.ok("ring export")).ok("apply --file -"), "Nothing to change")
	}
}
