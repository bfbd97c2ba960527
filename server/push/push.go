// Package push sends Web Push notifications (RFC 8030, 8291 and 8292).
//
// A subscription belongs to a login and ends with it. The node that commits an event
// sends its notifications, from a bounded queue and outside the transaction, so a slow
// push service delays nothing else. A notification is a hint and may be lost: the inbox
// has what waits.
package push

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"code.dny.dev/ssrf"
	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Config is what a service is made of.
type Config struct {
	Store *store.Store
	// Host is the server's own, which push services are given as its contact.
	Host string
	// Allow adds networks to the public addresses that pushes may go to.
	Allow  []netip.Prefix
	Logger *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	logger  *slog.Logger
	guard   *ssrf.Guardian
	client  *http.Client
	options webpush.Options
	events  chan store.Published
	dropped atomic.Int64
}

// New returns a service that hears of the store's events from now on, and sends once
// [Service.Run] runs. The first on a database makes its VAPID key.
func New(ctx context.Context, config Config) (*Service, error) {
	private, public, err := webpush.GenerateVAPIDKeys()
	if err != nil {
		return nil, err
	}
	keys, err := config.Store.SetOnce(ctx, store.PushKeys, private+" "+public)
	if err != nil {
		return nil, err
	}
	s := &Service{store: config.Store, logger: config.Logger, events: make(chan store.Published, maxQueued)}
	s.guard = ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(config.Allow...), ssrf.WithAllowedV6Prefixes(config.Allow...))
	// The guard sees each address as it is dialled, whatever a name resolved to before.
	// A proxy would dial in its place, so there is none.
	s.client = &http.Client{
		Transport:     &http.Transport{DialContext: (&net.Dialer{Control: s.guard.Safe}).DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       sendLimit,
	}
	s.options = webpush.Options{HTTPClient: s.client, Subscriber: "https://" + config.Host, TTL: int(keptFor.Seconds()), Urgency: webpush.UrgencyHigh}
	s.options.VAPIDPrivateKey, s.options.VAPIDPublicKey, _ = strings.Cut(keys, " ")
	config.Store.Watch(s.hear)
	return s, nil
}

// State gives the public key, and whether the caller's login is subscribed.
func (s *Service) State(ctx context.Context, caller auth.Caller) (api.PushState, error) {
	if caller.Agent != nil {
		return api.PushState{}, auth.ErrAgent
	}
	subscribed, err := s.store.View(ctx).Subscribed(caller.Credential)
	return api.PushState{Key: s.options.VAPIDPublicKey, Subscribed: subscribed}, err
}

var errNoLogin = remote.Errorf(api.CodeForbidden, "Notifications belong to a login, and a token has none. Sign in with the browser that is to get them.")

// Subscribe gives the caller's login a subscription, in place of the one that it had.
func (s *Service) Subscribe(ctx context.Context, caller auth.Caller, subscription api.PushSubscription) (api.PushState, error) {
	if err := s.checkEndpoint(subscription.Endpoint); err != nil {
		return api.PushState{}, err
	}
	if err := checkKeys(subscription.Keys); err != nil {
		return api.PushState{}, err
	}
	err := s.store.Subscribe(ctx, store.Subscription{Login: caller.Credential, PushSubscription: subscription})
	if errors.Is(err, store.ErrNotFound) {
		err = errNoLogin
	}
	if err != nil {
		return api.PushState{}, err
	}
	return s.State(ctx, caller)
}

// Unsubscribe ends the subscription of the caller's login, if it has one.
func (s *Service) Unsubscribe(ctx context.Context, caller auth.Caller) (api.PushState, error) {
	if err := s.store.Unsubscribe(ctx, caller.Credential, ""); err != nil {
		return api.PushState{}, err
	}
	return s.State(ctx, caller)
}

var errNotHTTPS = remote.Errorf(remote.CodeBadRequest, "A push endpoint must be an https URL. Send the subscription as the browser gave it.")

// checkEndpoint refuses early what can be seen without a lookup. Names are judged when they are dialled.
func (s *Service) checkEndpoint(endpoint string) error {
	target, err := url.Parse(endpoint)
	if err != nil || target.Hostname() == "" || target.User != nil {
		return errNotHTTPS
	}
	address, err := netip.ParseAddr(target.Hostname())
	switch {
	case err == nil && s.guard.SafeAddr(address) != nil:
		return remote.Errorf(api.CodeForbidden, "This server sends pushes only to public addresses. Its operator can allow others with --push-allow.")
	case target.Scheme == "https" || target.Scheme == "http" && address.IsLoopback():
		return nil
	}
	return errNotHTTPS
}

func checkKeys(keys api.PushKeys) error {
	decode := func(key string) ([]byte, error) {
		return base64.RawURLEncoding.DecodeString(strings.TrimRight(key, "="))
	}
	point, pointErr := decode(keys.P256DH)
	secret, secretErr := decode(keys.Auth)
	if _, err := ecdh.P256().NewPublicKey(point); errors.Join(err, pointErr, secretErr) != nil || len(secret) != 16 {
		return remote.Errorf(remote.CodeBadRequest, "The subscription's keys are not a P-256 point and 16 bytes, in base64url. Send them as the browser gave them.")
	}
	return nil
}
