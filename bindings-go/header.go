package rolchat

import (
	"net/http"
	"strings"
)

// appendHeaders writes headers as they are on the wire. The core picks those that it reads.
func appendHeaders(block []byte, header http.Header) []byte {
	for name, values := range header {
		for _, value := range values {
			block = append(append(block, oneLine(name)...), ':')
			block = append(append(block, oneLine(value)...), '\n')
		}
	}
	return block
}

func oneLine(text string) string {
	if strings.IndexByte(text, '\n') < 0 {
		return text
	}
	return strings.ReplaceAll(text, "\n", " ")
}

// present keeps a nil slice, which is an empty body in Go, from meaning that there is none.
func present(body []byte) []byte {
	if body == nil {
		return []byte{}
	}
	return body
}
