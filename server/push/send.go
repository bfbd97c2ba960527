package push

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"code.dny.dev/ssrf"
	webpush "github.com/SherClockHolmes/webpush-go"
	"golang.org/x/sync/semaphore"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

const (
	maxQueued = 1024
	// maxInFlight bounds the pushes under way to one person, so that a push service that
	// never answers costs only those who use it.
	maxInFlight = 64
	sendLimit   = 15 * time.Second
	// keptFor is how long a push service holds a notification for a device that is off.
	keptFor = 24 * time.Hour
)

// hear never waits.
func (s *Service) hear(event store.Published) {
	if !notable(event.Event) {
		return
	}
	select {
	case s.events <- event:
	default:
		s.dropped.Add(1)
	}
}

// Run sends notifications until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var sending sync.WaitGroup
	defer s.client.CloseIdleConnections()
	defer sending.Wait()
	slots := map[string]*semaphore.Weighted{} // by user ID
	for {
		var event store.Published
		select {
		case event = <-s.events:
		case <-ctx.Done():
			return
		}
		if n := s.dropped.Swap(0); n > 0 {
			s.logger.Warn("notifications came faster than they could be sent", "dropped", n)
		}
		subscriptions, push, err := s.prepare(ctx, event)
		if err != nil && ctx.Err() == nil {
			s.logger.Error("a notification could not be prepared", "error", err)
		}
		for _, to := range subscriptions {
			if slots[event.To.UserID] == nil {
				slots[event.To.UserID] = semaphore.NewWeighted(maxInFlight)
			}
			slot := slots[event.To.UserID]
			if !slot.TryAcquire(1) {
				s.dropped.Add(1)
				continue
			}
			sending.Go(func() {
				defer slot.Release(1)
				if err := s.send(ctx, to, push); err != nil && ctx.Err() == nil {
					s.logger.Warn("a notification was not delivered", "login", to.Login, "error", err)
				}
			})
		}
	}
}

// send drops a subscription that can never work again.
func (s *Service) send(ctx context.Context, to store.Subscription, push api.Push) error {
	payload, err := json.Marshal(push)
	if err != nil {
		return err
	}
	resp, err := webpush.SendNotificationWithContext(ctx, payload,
		&webpush.Subscription{Endpoint: to.Endpoint, Keys: webpush.Keys{Auth: to.Keys.Auth, P256dh: to.Keys.P256DH}}, &s.options)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the endpoint, which is a secret
	}
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return errors.Join(err, s.store.Unsubscribe(ctx, to.Login, to.Endpoint))
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // so that the connection can be used again
	switch {
	case resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusGone:
		return s.store.Unsubscribe(ctx, to.Login, to.Endpoint)
	case resp.StatusCode/100 != 2:
		return fmt.Errorf("the push service answered with status %d", resp.StatusCode)
	}
	return nil
}
