package store

import (
	"context"

	"github.com/agentteam/agentteam/api"
)

// Published is an event for one person, which has been committed.
type Published struct {
	api.Event
	Workspace string
	To        Audience
}

// Watch has hear called with each such event that this process commits, in place of the
// watcher before. It must not wait, nor change the event.
func (s *Store) Watch(hear func(Published)) { s.watcher.Store(&hear) }

func (s *Store) announce(events []Published) {
	if hear := s.watcher.Load(); hear != nil {
		for _, event := range events {
			(*hear)(event)
		}
	}
}

// Subscription is where a login's notifications go.
type Subscription struct {
	api.PushSubscription
	Login string
}

// Subscribe sets a login's subscription, or fails with [ErrNotFound] if there is no such
// login. A browser that has signed in again stops getting what was for its old login.
func (s *Store) Subscribe(ctx context.Context, to Subscription) error {
	return s.Change(ctx, func(tx *Tx) error {
		if err := tx.exec(`DELETE FROM push_subscriptions WHERE endpoint = $1`, to.Endpoint); err != nil {
			return err
		}
		_, err := one(tx.View, scanValue[string], `INSERT INTO push_subscriptions (login_id, endpoint, p256dh, auth) SELECT id, $2, $3, $4 FROM logins WHERE id = $1
			ON CONFLICT (login_id) DO UPDATE SET endpoint = excluded.endpoint, p256dh = excluded.p256dh, auth = excluded.auth RETURNING login_id`,
			to.Login, to.Endpoint, to.Keys.P256DH, to.Keys.Auth)
		return err
	})
}

// Unsubscribe ends a login's subscription if it has that endpoint, or with "" any.
func (s *Store) Unsubscribe(ctx context.Context, loginID, endpoint string) error {
	return s.Change(ctx, func(tx *Tx) error {
		return tx.exec(`DELETE FROM push_subscriptions WHERE login_id = $1 AND $2 IN ('', endpoint)`, loginID, endpoint)
	})
}

// Subscribed reports whether a login has a subscription.
func (v View) Subscribed(loginID string) (bool, error) {
	return one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM push_subscriptions WHERE login_id = $1)`, loginID)
}

// SubscriptionsOf lists those of a user's logins that have not expired.
func (v View) SubscriptionsOf(userID string) ([]Subscription, error) {
	return all(v, func(r row) (s Subscription, err error) {
		err = r.Scan(&s.Login, &s.Endpoint, &s.Keys.P256DH, &s.Keys.Auth)
		return s, err
	}, `SELECT id, endpoint, p256dh, auth FROM logins JOIN push_subscriptions ON login_id = id WHERE user_id = $1 AND expires_at > $2`, userID, now())
}

// LastReply returns the start of what an agent last said in a turn, or "".
func (v View) LastReply(t Turn) (string, error) {
	return one(v, scanValue[string], `SELECT coalesce((SELECT substr(text, 1, 1000) FROM messages
		WHERE conversation_id = $1 AND seq > $2 AND turn_id = $3 AND author_kind = 'agent' ORDER BY seq DESC LIMIT 1), '')`, t.Conversation, t.MessageSeq, t.ID)
}
