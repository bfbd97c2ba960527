package chat_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api"
)

var (
	base64URL = base64.RawURLEncoding
	loopback  = netip.MustParsePrefix("127.0.0.1/32")
)

// browser is a push service on loopback together with the one browser behind it.
type browser struct {
	*httptest.Server
	key         *ecdh.PrivateKey
	secret      []byte
	status      atomic.Int64
	connections atomic.Int64
	got         chan api.Push
}

func newBrowser(t testing.TB, vapidKey string) *browser {
	b := &browser{key: must(ecdh.P256().GenerateKey(rand.Reader)), secret: []byte(rand.Text()[:16]), got: make(chan api.Push, 100)}
	b.status.Store(http.StatusCreated)
	b.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !signedBy(vapidKey, r.Header.Get("Authorization"), "http://"+r.Host) || r.Header.Get("Content-Encoding") != "aes128gcm" || r.Header.Get("TTL") == "" {
			t.Errorf("a push came with %v", r.Header)
		}
		body, status := must(io.ReadAll(r.Body)), int(b.status.Load())
		if b.got <- b.decrypt(body); status == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	b.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			b.connections.Add(1)
		}
	}
	b.Start()
	t.Cleanup(b.Close)
	return b
}

func (b *browser) subscription() api.PushSubscription {
	return api.PushSubscription{Endpoint: b.URL + "/secret", Keys: api.PushKeys{P256DH: base64URL.EncodeToString(b.key.PublicKey().Bytes()), Auth: base64URL.EncodeToString(b.secret)}}
}

// decrypt follows RFC 8291, section 3.4.
func (b *browser) decrypt(body []byte) (push api.Push) {
	salt, sender, sealed := body[:16], body[21:86], body[86:]
	shared := must(b.key.ECDH(must(ecdh.P256().NewPublicKey(sender))))
	material := must(hkdf.Key(sha256.New, shared, b.secret, "WebPush: info\x00"+string(b.key.PublicKey().Bytes())+string(sender), 32))
	key := must(hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16))
	nonce := must(hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12))
	padded := must(must(cipher.NewGCM(must(aes.NewCipher(key)))).Open(nil, nonce, sealed, nil))
	check(json.Unmarshal(padded[:bytes.LastIndexByte(padded, 2)], &push))
	return push
}

// signedBy follows RFC 8292, section 3.
func signedBy(vapidKey, authorization, audience string) bool {
	token, key, _ := strings.Cut(strings.TrimPrefix(authorization, "vapid t="), ", k=")
	parts := strings.Split(token, ".")
	var claims struct{ Aud string }
	check(json.Unmarshal(must(base64URL.DecodeString(parts[1])), &claims))
	digest, signature := sha256.Sum256([]byte(parts[0]+"."+parts[1])), must(base64URL.DecodeString(parts[2]))
	public := must(ecdsa.ParseUncompressedPublicKey(elliptic.P256(), must(base64URL.DecodeString(vapidKey))))
	return key == vapidKey && claims.Aud == audience && ecdsa.Verify(public, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}
