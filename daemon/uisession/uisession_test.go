package uisession

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

type rig struct {
	*testing.T
	Store
}

func run(t *testing.T, test func(*rig)) { synctest.Test(t, func(t *testing.T) { test(&rig{T: t}) }) }

func (r *rig) lease(lease Lease, err error) Lease {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	return lease
}

// want checks that a bearer leads to a session, or with nil to none.
func (r *rig) want(lease Lease, session *Session) {
	r.Helper()
	if got, _, ok := r.Lookup(lease.Bearer); got != session || ok != (session != nil) {
		r.Errorf("generation %d leads to %v, want %v", lease.Generation, got, session)
	}
}

func (r *rig) begin() (Lease, *Session) {
	lease := r.lease(r.Create())
	session, expires, ok := r.Lookup(lease.Bearer)
	if !ok || session.ID != lease.Session || !expires.Equal(lease.Expires) {
		r.Fatalf("%+v leads to %v until %v", lease, session, expires)
	}
	return lease, session
}

func TestReconcileKeepsAFreshLeaseAndRotatesAnOldOne(t *testing.T) {
	run(t, func(r *rig) {
		first, session := r.begin()
		time.Sleep(Lifetime - Margin - time.Second)
		if same := r.lease(r.Reconcile(first.Session)); same != first {
			r.Errorf("a fresh lease became %+v", same)
		}
		time.Sleep(time.Second)
		second := r.lease(r.Reconcile(first.Session))
		if second.Generation != 2 || second.Bearer == first.Bearer || r.lease(r.Reconcile(first.Session)) != second {
			r.Errorf("an old lease became %+v", second)
		}
		time.Sleep(Margin - time.Second)
		r.want(first, session)
		time.Sleep(time.Second)
		r.want(first, nil)
		r.want(second, session)
	})
}

func TestSessionOutlastsItsBearerOnlyWithinTheRecoveryWindow(t *testing.T) {
	run(t, func(r *rig) {
		first, session := r.begin()
		time.Sleep(Lifetime + Recovery - time.Second)
		r.want(first, nil)
		if _, err := r.Renew(first.Bearer); !errors.Is(err, ErrUnknown) || session.Context().Err() != nil {
			r.Errorf("renewing by the expired bearer gives %v; the session has %v", err, session.Context().Err())
		}
		r.want(r.lease(r.Reconcile(first.Session)), session)

		time.Sleep(Lifetime + Recovery)
		synctest.Wait()
		if session.Context().Err() == nil || len(r.grants) > 0 {
			r.Error("the session lives on past recovery")
		}
		if next := r.lease(r.Reconcile(first.Session)); next.Session == first.Session || next.Generation != 1 {
			r.Errorf("past recovery, reconciling gives %+v", next)
		}
	})
}

func TestRevokingEndsEveryGenerationOfOneSession(t *testing.T) {
	run(t, func(r *rig) {
		first, session := r.begin()
		other, otherSession := r.begin()
		second := r.lease(r.Renew(first.Session))
		r.Revoke(first.Session)
		r.Revoke(first.Session)
		r.want(first, nil)
		r.want(second, nil)
		r.want(other, otherSession)
		r.want(Lease{Bearer: other.Session}, nil)
		if _, err := r.Renew(first.Session); !errors.Is(err, ErrUnknown) || session.Context().Err() == nil {
			r.Errorf("after revoking, renewing gives %v", err)
		}
	})
}

func TestSessionsAndBearersAreBounded(t *testing.T) {
	run(t, func(r *rig) {
		first, _ := r.begin()
		for range maxSessions - 1 {
			r.begin()
		}
		for range maxBearers - 1 {
			r.lease(r.Renew(first.Session))
		}
		_, creating := r.Create()
		if _, renewing := r.Renew(first.Session); !errors.Is(creating, ErrTooMany) || !errors.Is(renewing, ErrTooMany) {
			r.Errorf("creating gives %v, and renewing %v", creating, renewing)
		}
		time.Sleep(Lifetime)
		r.lease(r.Renew(first.Session))
	})
}
