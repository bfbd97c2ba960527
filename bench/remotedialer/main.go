// Command remotedialer makes a peer for bench out of Rancher's remotedialer
// library: a reverse tunnel over a WebSocket with TLS, as Rancher runs it.
// docs/performance.md lists the environment that it reads. It is a module of its
// own so that the product does not depend on the library.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/gorilla/websocket"
	"github.com/rancher/remotedialer"
)

const desktopKey = "desktop"

var (
	tunnelAddr      = os.Getenv("BENCH_TUNNEL")
	publicAddr      = os.Getenv("BENCH_PUBLIC")
	filesAddr       = os.Getenv("BENCH_FILES")
	certificateFile = filepath.Join(os.Getenv("BENCH_DIR"), "certificate.der")
)

func main() {
	if os.Getenv("BENCH_SIDE") == "server" {
		log.Fatal(serve())
	}
	log.Fatal(connect())
}

func serve() error {
	tunnel := remotedialer.New(func(*http.Request) (string, bool, error) { return desktopKey, true, nil }, remotedialer.DefaultErrorWriter)
	listener, err := net.Listen("tcp", tunnelAddr)
	if err != nil {
		return err
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: tunnel}}
	server.StartTLS()
	if err := os.WriteFile(certificateFile, server.Certificate().Raw, 0o600); err != nil {
		return err
	}
	public, err := net.Listen("tcp", publicAddr)
	if err != nil {
		return err
	}
	for {
		client, err := public.Accept()
		if err != nil {
			return err
		}
		go forward(client, tunnel.Dialer(desktopKey))
	}
}

func forward(client net.Conn, dial remotedialer.Dialer) {
	defer client.Close()
	files, err := dial(context.Background(), "tcp", filesAddr)
	if err != nil {
		log.Print(err)
		return
	}
	go func() {
		defer files.Close()
		_, _ = io.Copy(files, client)
	}()
	_, _ = io.Copy(client, files)
}

func connect() error {
	der, err := os.ReadFile(certificateFile)
	if err != nil {
		return err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	dialer := &websocket.Dialer{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: certificate.DNSNames[0]},
		// The default of 4 KiB would cut every message into several writes.
		WriteBufferSize: 64 << 10,
	}
	onlyFiles := func(_, address string) bool { return address == filesAddr }
	return remotedialer.ConnectToProxy(context.Background(), "wss://"+tunnelAddr, nil, onlyFiles, dialer, nil)
}
