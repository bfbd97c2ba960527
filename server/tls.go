package server

import (
	"crypto/tls"
	"errors"
	"net"
	"path/filepath"

	"github.com/agentteam/agentteam/server/certs"
)

// tlsConfig chooses what clients without the pin are shown on TCP.
func (s *Server) tlsConfig() (*tls.Config, error) {
	config, identity := s.config, s.data.identity
	switch {
	case (config.CertFile == "") != (config.KeyFile == ""):
		return nil, errors.New("give --tls-cert and --tls-key together")
	case config.CertFile != "" && config.ACME != nil:
		return nil, errors.New("give either --tls-cert or --acme, not both")
	case config.CertFile != "":
		files, err := certs.LoadFiles(config.CertFile, config.KeyFile, config.Logger)
		if err != nil {
			return nil, err
		}
		return identity.TLSConfig(files.GetCertificate), nil
	case config.ACME != nil:
		if config.URL == "" {
			return nil, errors.New("--acme needs --url, whose host the certificate is for")
		}
		var err error
		s.acme, err = certs.NewACME(*config.ACME, s.url, s.sockets.tcp.Addr().(*net.TCPAddr), filepath.Join(s.data.dir, acmeDir), config.Logger)
		if err != nil {
			return nil, err
		}
		tlsConfig := identity.TLSConfig(s.acme.GetCertificate)
		tlsConfig.NextProtos = append(tlsConfig.NextProtos, certs.ChallengeProtocol)
		return tlsConfig, nil
	}
	return identity.TLSConfig(nil), nil
}

// BrowsersWarn reports whether the server's URL shows browsers the self-signed
// identity. It does not if there is a certificate, or a reverse proxy at that URL.
func (s *Server) BrowsersWarn() bool {
	_, port, _ := net.SplitHostPort(s.sockets.tcp.Addr().String())
	proxied := s.sockets.local != nil && s.url.Port() != port && (s.url.Port() != "" || port != "443")
	return s.config.CertFile == "" && s.config.ACME == nil && !proxied
}
