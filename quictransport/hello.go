package quictransport

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A link begins with one exchange. The daemon sends a Hello, and the server
// sends an answer or a Refusal. On the carriers that speak HTTP these are the
// request and response that open the link; on raw QUIC they are JSON on the one
// stream that the daemon opens.
const (
	// PathPrefix is where a [Server] must be mounted.
	PathPrefix  = "/link/"
	sessionPath = PathPrefix + "session"
	requestPath = PathPrefix + "request"

	helloHeader  = "Agentteam-Hello"
	answerHeader = "Agentteam-Answer"
	maxHello     = 16 << 10
)

// Hello is what a daemon presents when it dials.
type Hello struct {
	// Bearer is the secret. It never travels in a URL.
	Bearer  string `json:"bearer"`
	Payload []byte `json:"payload,omitempty"`
}

// Refusal is a server's no, with a stable code and a sentence for a person.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"detail"`
}

func (r *Refusal) Error() string { return r.Message }

var (
	refusalAnonymous = &Refusal{"UNAUTHENTICATED", "A link needs a machine key or a grant."}
	refusalMalformed = &Refusal{"PROTOCOL_ERROR", "This is not a link that the server understands. Run the same version of agentteam on both ends."}
)

// verdict is the server's half of the exchange on raw QUIC.
type verdict struct {
	Answer  []byte   `json:"answer,omitempty"`
	Refusal *Refusal `json:"refusal,omitempty"`
}

// Offer is a daemon's request for a link. Its handler must call Accept or Refuse
// once before it returns.
type Offer struct {
	Hello
	Carrier Carrier

	accept func(answer []byte) (ServerConn, error)
	refuse func(*Refusal)
}

// Accept sends the answer and opens the link.
func (o *Offer) Accept(answer []byte) (ServerConn, error) { return o.accept(answer) }

// Refuse tells the daemon why it gets no link.
func (o *Offer) Refuse(refusal *Refusal) { o.refuse(refusal) }

func (h Hello) header() http.Header {
	return http.Header{
		"Authorization": {"Bearer " + h.Bearer},
		helloHeader:     {base64.StdEncoding.EncodeToString(h.Payload)},
	}
}

func helloFrom(header http.Header) (Hello, error) {
	payload, err := base64.StdEncoding.DecodeString(header.Get(helloHeader))
	bearer := strings.TrimSpace(strings.TrimPrefix(header.Get("Authorization"), "Bearer"))
	return Hello{bearer, payload}, err
}

// setAnswer marks a response as ours even when the answer is empty.
func setAnswer(header http.Header, answer []byte) {
	header.Set(answerHeader, ":"+base64.StdEncoding.EncodeToString(answer))
}

func writeRefusal(w http.ResponseWriter, refusal *Refusal) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set(answerHeader, "refused")
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(refusal) // a daemon that left needs no reason
}

// answerFrom reads the server's half of the exchange from the response that
// opens a link, or that should have.
func answerFrom(response *http.Response) ([]byte, error) {
	value := response.Header.Get(answerHeader)
	if answer, accepted := strings.CutPrefix(value, ":"); accepted {
		return base64.StdEncoding.DecodeString(answer)
	}
	if value == "" {
		return nil, foreignAnswerError(response.StatusCode)
	}
	refusal := new(Refusal)
	if err := readJSON(response.Body, refusal); err != nil {
		return nil, fmt.Errorf("read the server's refusal: %w", err)
	}
	return nil, refusal
}

func readJSON(r io.Reader, into any) error {
	return json.NewDecoder(io.LimitReader(r, maxHello)).Decode(into)
}
