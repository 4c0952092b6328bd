package rolchat

import (
	"encoding/json"
	"net/http"
)

// A Signer makes the headers for posting into RolChat, or to a receiver under test.
type Signer struct {
	native *nativeSigner
	clock  clock
}

// Labels are the unsigned headers that a sender may choose. Both may be left out.
type Labels struct {
	ID      string // Every retry must repeat it. By default it is the body's id, or a new one.
	Attempt int    // The number of an automation attempt, from 1.
}

// NewSigner reads Secrets, Scheme and Now from the configuration.
func NewSigner(config Config) (*Signer, error) {
	native, err := build(config, newNativeSigner)
	if err != nil {
		return nil, err
	}
	return &Signer{native, config.Now}, nil
}

// Sign gives the headers for one attempt. Send exactly these bytes, and sign again for each retry.
func (s *Signer) Sign(body []byte, labels Labels) (http.Header, error) {
	chosen := object{}
	set(chosen, "id", labels.ID)
	set(chosen, "attempt", labels.Attempt)
	set(chosen, "now", seconds(s.clock.now()))
	text, err := json.Marshal(chosen)
	if err != nil {
		return nil, err
	}
	values, err := decode[map[string]string](s.native.sign(body, text))
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	for name, value := range values {
		header.Set(name, value)
	}
	return header, nil
}
