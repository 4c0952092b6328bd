// Command bench reads a request as JSON, and then for each line that names a contender, prints its
// microseconds.
package main

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	rolchat "rolchat-webhooks"
)

func byHand(mac hash.Hash, body []byte, header http.Header) bool {
	timestamp := header.Get("X-Rolchat-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 300*time.Second {
		return false
	}
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	expected := "sha256=" + hex.EncodeToString(mac.Sum(nil))
	return hmac.Equal([]byte(expected), []byte(header.Get("X-Rolchat-Signature")))
}

func main() {
	var given struct {
		Body, Secret string
		Headers      map[string]string
		Count        int
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<26)
	lines.Scan()
	if err := json.Unmarshal(lines.Bytes(), &given); err != nil {
		log.Fatal(err)
	}
	body, key, header := []byte(given.Body), []byte(given.Secret), http.Header{}
	for name, value := range given.Headers {
		header.Set(name, value)
	}
	verifier, err := rolchat.NewVerifier(rolchat.Config{Secrets: rolchat.Secrets(given.Secret)})
	if err != nil {
		log.Fatal(err)
	}
	keyed := sync.Pool{New: func() any { return hmac.New(sha256.New, key) }}
	contenders := map[string]func() bool{
		"ours": func() bool {
			_, err := verifier.Verify(body, header)
			return err == nil
		},
		"by hand": func() bool { return byHand(hmac.New(sha256.New, key), body, header) },
		"by hand, tuned": func() bool {
			mac := keyed.Get().(hash.Hash)
			defer keyed.Put(mac)
			mac.Reset()
			return byHand(mac, body, header)
		},
	}
	for lines.Scan() {
		verify, start := contenders[lines.Text()], time.Now()
		for range given.Count {
			if !verify() {
				log.Fatal("refused")
			}
		}
		fmt.Println(time.Since(start).Seconds() * 1e6 / float64(given.Count))
	}
}
