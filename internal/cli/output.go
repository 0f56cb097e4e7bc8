package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ringward/ringward/internal/cli/compare"
)

// print writes a response as JSON, or else the text that describes it.
func (r *remote) print(response proto.Message, describe func() string) error {
	if r.format == formatJSON {
		return writeJSON(r.Stdout, response, indented)
	}
	_, err := io.WriteString(r.Stdout, describe())
	return err
}

func indented(out *bytes.Buffer, encoded []byte) error { return json.Indent(out, encoded, "", "  ") }

// writeJSON has layout redo the spaces, which protojson varies from build to build.
func writeJSON(w io.Writer, m proto.Message, layout func(*bytes.Buffer, []byte) error) error {
	encoded, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(m)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := layout(&out, encoded); err != nil {
		return err
	}
	out.WriteByte('\n')
	_, err = w.Write(printableJSON(out.Bytes()))
	return err
}

// encodeJSON is writeJSON for what is no protobuf message. With no indent it writes one line.
func encodeJSON[T event | *compare.Report](w io.Writer, value T, indent string) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(printableJSON(out.Bytes()))
	return err
}

// printableJSON escapes what printable would and JSON's encoders leave raw, such as C1
// controls and bidi overrides. Those occur only in strings, so the values stay the same.
func printableJSON(encoded []byte) []byte {
	unprintable := func(r rune) bool { return r > '~' && !strconv.IsPrint(r) }
	var out []byte
	for {
		at := bytes.IndexFunc(encoded, unprintable)
		if at < 0 {
			return append(out, encoded...)
		}
		r, size := utf8.DecodeRune(encoded[at:])
		out, encoded = append(out, encoded[:at]...), encoded[at+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
}
