// Package rolchat verifies, deduplicates and handles RolChat webhooks.
//
// It calls the same Rust core as the other languages, through cgo. Every type is safe for
// concurrent use, and none needs closing.
package rolchat

/*
#cgo pkg-config: rolchat-webhooks-static
#cgo noescape rolchat_verify
#cgo nocallback rolchat_verify
#include <rolchat_webhooks.h>
*/
import "C"

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"time"
	"unsafe"
)

// This file holds every call into C. Each handle is freed once its Go wrapper is unreachable.
type (
	nativeVerifier struct{ p *C.RolchatVerifier }
	nativeSigner   struct{ p *C.RolchatSigner }
	nativeReceiver struct{ p *C.RolchatReceiver }
	nativeWorker   struct{ p *C.RolchatWorker }
)

// A reply is a value, an outcome or a claim. A claim keeps its C half until it is finished.
type reply struct {
	text      []byte
	isOutcome bool
	claim     *C.RolchatReply
	handler   int
	envelope  envelope
	raw       []byte
}

// A request's body is nil if it cannot be had, and its headers are lines of "Name: value".
type request struct {
	body, headers []byte
	method, peer  string
	now           time.Time
}

// Each call that waits for a store holds a thread, and Go ends a program that has too many.
var threads = make(chan struct{}, 512)

func waiting(call func() *C.RolchatReply) (*reply, error) {
	threads <- struct{}{}
	defer func() { <-threads }()
	return take(call())
}

// take copies a reply into Go. It gives nil for a call that had nothing to report.
func take(from *C.RolchatReply) (*reply, error) {
	if from == nil {
		return nil, nil
	}
	if from.kind == C.ROLCHAT_KIND_CLAIM {
		return &reply{claim: from, handler: int(from.handler), envelope: envelopeOf(&from.event), raw: copied(from.raw)}, nil
	}
	defer C.rolchat_reply_free(from)
	switch from.kind {
	case C.ROLCHAT_KIND_VALUE, C.ROLCHAT_KIND_OUTCOME:
		isOutcome := from.kind == C.ROLCHAT_KIND_OUTCOME
		return &reply{text: copied(from.text), isOutcome: isOutcome, envelope: envelopeOf(&from.event)}, nil
	case C.ROLCHAT_KIND_REFUSAL:
		return nil, &VerificationError{int(from.status), Code(C.GoString(from.code)), textOf(from.text)}
	case C.ROLCHAT_KIND_INVALID:
		return nil, fmt.Errorf("%w: %s", ErrInvalid, textOf(from.text))
	case C.ROLCHAT_KIND_STORE_FAILED:
		return nil, fmt.Errorf("%w: %s", ErrStoreUnavailable, textOf(from.text))
	default:
		return nil, fmt.Errorf("rolchat: %s", textOf(from.text))
	}
}

func copied(from C.RolchatBytes) []byte {
	return bytes.Clone(unsafe.Slice((*byte)(unsafe.Pointer(from.data)), from.size))
}

func textOf(from C.RolchatBytes) string { return C.GoStringN(from.data, C.int(from.size)) }

func envelopeOf(from *C.RolchatEvent) envelope {
	event := Event{
		ID: textOf(from.id), Type: textOf(from.kind), OccurredAt: textOf(from.occurred_at),
		Timestamp: int64(from.timestamp), Attempt: int(from.attempt),
	}
	return envelope{event, int(from.data_start), int(from.data_end)}
}

func lent(from []byte) C.RolchatBytes {
	return C.RolchatBytes{data: (*C.char)(unsafe.Pointer(unsafe.SliceData(from))), size: C.size_t(len(from))}
}

func lentText(from string) (text C.RolchatBytes) {
	if from != "" {
		text = lent(unsafe.Slice(unsafe.StringData(from), len(from)))
	}
	return text
}

func (r request) lent() C.RolchatRequest {
	return C.RolchatRequest{
		body: lent(r.body), headers: lent(r.headers), method: lentText(r.method), peer: lentText(r.peer),
		now: C.double(seconds(r.now)),
	}
}

// decode reads a reply's JSON, or passes its error on.
func decode[T any](from *reply, err error) (value T, _ error) {
	if err == nil {
		err = json.Unmarshal(from.text, &value)
	}
	return value, err
}

func (r *reply) finish(failure error) (*reply, error) {
	defer C.rolchat_reply_free(r.claim)
	var description []byte
	if failure != nil {
		description = fmt.Append([]byte{}, failure)
	}
	return waiting(func() *C.RolchatReply { return C.rolchat_finish(r.claim, lent(description)) })
}

func generateSecret() (*reply, error) { return take(C.rolchat_generate_secret()) }

func readableData(data []byte) (*reply, error) { return take(C.rolchat_readable_data(lent(data))) }

func adoptVerifier(fill func(**C.RolchatVerifier) *C.RolchatReply) (*nativeVerifier, error) {
	made := new(nativeVerifier)
	_, err := take(fill(&made.p))
	runtime.AddCleanup(made, func(p *C.RolchatVerifier) { C.rolchat_verifier_free(p) }, made.p)
	return made, err
}

func newNativeVerifier(config []byte) (*nativeVerifier, error) {
	return adoptVerifier(func(out **C.RolchatVerifier) *C.RolchatReply { return C.rolchat_verifier_new(lent(config), out) })
}

func (v *nativeVerifier) verify(r request) (int64, error) {
	var timestamp C.uint64_t
	_, err := take(C.rolchat_verify(v.p, r.lent(), &timestamp))
	runtime.KeepAlive(v)
	return int64(timestamp), err
}

func (v *nativeVerifier) headersRead() (*reply, error) {
	defer runtime.KeepAlive(v)
	return take(C.rolchat_headers_read(v.p))
}

func (v *nativeVerifier) readEvent(r request) (*reply, error) {
	defer runtime.KeepAlive(v)
	return take(C.rolchat_danger_read_event(v.p, r.lent()))
}

func (v *nativeVerifier) explain(r request) (*reply, error) {
	defer runtime.KeepAlive(v)
	return take(C.rolchat_explain(v.p, r.lent()))
}

func (v *nativeVerifier) setSecrets(config []byte) error {
	defer runtime.KeepAlive(v)
	_, err := take(C.rolchat_set_secrets(v.p, lent(config)))
	return err
}

func newNativeSigner(config []byte) (*nativeSigner, error) {
	made := new(nativeSigner)
	_, err := take(C.rolchat_signer_new(lent(config), &made.p))
	runtime.AddCleanup(made, func(p *C.RolchatSigner) { C.rolchat_signer_free(p) }, made.p)
	return made, err
}

func (s *nativeSigner) sign(body []byte, id string, attempt uint32, now time.Time) (*reply, error) {
	defer runtime.KeepAlive(s)
	return take(C.rolchat_sign(s.p, lent(body), lentText(id), C.uint32_t(attempt), C.double(seconds(now))))
}

func newNativeReceiver(config []byte) (*nativeReceiver, error) {
	made := new(nativeReceiver)
	_, err := take(C.rolchat_receiver_new(lent(config), &made.p))
	runtime.AddCleanup(made, func(p *C.RolchatReceiver) { C.rolchat_receiver_free(p) }, made.p)
	return made, err
}

func (r *nativeReceiver) verifier() (*nativeVerifier, error) {
	defer runtime.KeepAlive(r)
	return adoptVerifier(func(out **C.RolchatVerifier) *C.RolchatReply { return C.rolchat_receiver_verifier(r.p, out) })
}

func (r *nativeReceiver) receive(given request) (*reply, error) {
	defer runtime.KeepAlive(r)
	return waiting(func() *C.RolchatReply { return C.rolchat_receive(r.p, given.lent()) })
}

func (r *nativeReceiver) call(name string, argument any) (*reply, error) {
	defer runtime.KeepAlive(r)
	call, err := json.Marshal(map[string]any{name: argument})
	if err != nil {
		return nil, err
	}
	return waiting(func() *C.RolchatReply { return C.rolchat_call(r.p, lent(call)) })
}

// worker also gives its concurrency, and its patience in seconds.
func (r *nativeReceiver) worker(concurrency int) (*nativeWorker, [2]float64, error) {
	defer runtime.KeepAlive(r)
	made := new(nativeWorker)
	terms, err := decode[[2]float64](take(C.rolchat_worker_new(r.p, C.int64_t(concurrency), &made.p)))
	runtime.AddCleanup(made, func(p *C.RolchatWorker) { C.rolchat_worker_free(p) }, made.p)
	return made, terms, err
}

func (w *nativeWorker) wait() (*reply, error) {
	defer runtime.KeepAlive(w)
	return take(C.rolchat_worker_wait(w.p))
}

func (w *nativeWorker) due() (*reply, error) {
	defer runtime.KeepAlive(w)
	return waiting(func() *C.RolchatReply { return C.rolchat_worker_due(w.p) })
}

func (w *nativeWorker) stop() {
	defer runtime.KeepAlive(w)
	C.rolchat_reply_free(C.rolchat_worker_stop(w.p))
}
