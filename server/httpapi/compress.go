package httpapi

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/klauspost/compress"
	"github.com/klauspost/compress/gzhttp"
)

// compressed compresses answers with zstd or gzip for clients beyond loopback,
// where bandwidth costs more than the processor does. Ranges stay as they are.
func compressed(next http.Handler) http.Handler {
	wrap, err := gzhttp.NewWrapper(gzhttp.SuffixETag(codingMark + "gzip"))
	if err != nil {
		panic(err) // the options are constant
	}
	squeezed := wrap(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// HTTP/1.0 has no chunks, so without a length a cut answer would look whole.
		if fromLoopback(r) || !r.ProtoAtLeast(1, 1) {
			next.ServeHTTP(w, r)
		} else {
			squeezed(w, r)
		}
	})
}

// fromLoopback looks past a reverse proxy on this host. Believing its header is
// harmless, since only compression depends on it.
func fromLoopback(r *http.Request) bool {
	if peer, _ := netip.ParseAddrPort(r.RemoteAddr); !peer.Addr().IsLoopback() {
		return false
	}
	if forwarded := r.Header["X-Forwarded-For"]; len(forwarded) > 0 {
		first, _, _ := strings.Cut(forwarded[0], ",")
		client, _ := netip.ParseAddr(strings.TrimSpace(first))
		return client.IsLoopback()
	}
	return len(r.Header["Forwarded"]) == 0
}

// spareIncompressible turns compression off for a body whose start would not
// shrink. It then keeps its Content-Length, and can be resumed.
func spareIncompressible(w http.ResponseWriter, lead []byte) {
	const worthwhile = 0.1 // of compress.Estimate, as its documentation suggests
	if compressing(w.Header()) && compress.Estimate(lead) < worthwhile {
		w.Header().Set(gzhttp.HeaderNoCompression, "1")
	}
}

// compressing reports whether an answer goes through the compressor.
func compressing(header http.Header) bool { return len(header["Vary"]) > 0 }
