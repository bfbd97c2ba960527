package certs

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/url"

	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"
)

// ChallengeProtocol must be among the TLS listener's ALPN protocols.
const ChallengeProtocol = "acme-tls/1"

// ACMEConfig says which authority to ask. Using it accepts that authority's terms.
type ACMEConfig struct {
	// Directory is the authority's URL. Empty means Let's Encrypt.
	Directory string
	Email     string
	// Roots verify the authority's own HTTPS. Nil means the system's.
	Roots *x509.CertPool
	// HTTPPort is the local port that the public port 80 leads to.
	HTTPPort int
}

// ACME obtains a certificate for one host and renews it.
type ACME struct {
	host   string
	config *certmagic.Config
	cache  *certmagic.Cache
}

// NewACME prepares for a certificate for the host of public, kept under dir.
// The TLS listener at listen must serve [ACME.GetCertificate].
func NewACME(cfg ACMEConfig, public *url.URL, listen *net.TCPAddr, dir string, logger *slog.Logger) (*ACME, error) {
	a := &ACME{host: public.Hostname()}
	if cfg.Directory == "" && !certmagic.SubjectQualifiesForPublicCert(a.host) {
		return nil, fmt.Errorf("no public authority certifies %q: give --url a public name or address, or --acme-directory an authority of your own", a.host)
	}
	quiet := zap.NewNop() // the events say what an operator needs, in our own log
	a.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return a.config, nil },
		Logger:           quiet,
	})
	a.config = certmagic.New(a.cache, certmagic.Config{
		Storage: &certmagic.FileStorage{Path: dir},
		// A client that dials an IP address names no host, and behind NAT the socket's own address is not it.
		DefaultServerName: a.host,
		Logger:            quiet,
		OnEvent: func(_ context.Context, event string, data map[string]any) error {
			switch event {
			case "cert_obtained":
				logger.Info("obtained a certificate", "host", a.host)
			case "cert_failed":
				logger.Error("could not obtain a certificate, and will try again; joined machines are not affected", "host", a.host, "error", data["error"])
			}
			return nil
		},
	})
	// An authority connects only to port 443 or 80. On 443 our own listener answers it.
	on443 := cmp.Or(public.Port(), "443") == "443"
	issuer := certmagic.ACMEIssuer{
		CA:                      cmp.Or(cfg.Directory, certmagic.LetsEncryptProductionCA),
		Email:                   cfg.Email,
		Agreed:                  true,
		TrustedRoots:            cfg.Roots,
		DisableHTTPChallenge:    on443,
		DisableTLSALPNChallenge: !on443,
		AltHTTPPort:             cfg.HTTPPort,
		AltTLSALPNPort:          listen.Port,
		Logger:                  quiet,
	}
	if !listen.IP.IsUnspecified() {
		issuer.ListenHost = listen.IP.String()
	}
	if net.ParseIP(a.host) != nil {
		issuer.Profile = "shortlived" // the only one under which Let's Encrypt certifies an address
	}
	a.config.Issuers = []certmagic.Issuer{certmagic.NewACMEIssuer(a.config, issuer)}
	return a, nil
}

// Start obtains and renews in the background until ctx ends, so that an authority
// that is down does not keep the server from starting.
func (a *ACME) Start(ctx context.Context) error { return a.config.ManageAsync(ctx, []string{a.host}) }

// GetCertificate answers a challenge or returns the certificate.
func (a *ACME) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return a.config.GetCertificate(hello)
}

// Close stops renewing.
func (a *ACME) Close() { a.cache.Stop() }
