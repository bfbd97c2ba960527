package store_test

import (
	"net"
	"testing"

	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
)

func TestALostDatabaseIsToldFromOtherFailures(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	check(listener.Close())
	down := must(store.ConnectPostgres("postgres://test@" + listener.Addr().String() + "/x?sslmode=disable"))
	defer down.Close()
	if _, err := down.View(t.Context()).Seat("m"); !store.Unreachable(err) {
		t.Errorf("a closed port gave %v", err)
	}
	if store.Unreachable(store.ErrNotFound) || store.Unreachable(net.ErrClosed) {
		t.Error("an error that is not the connection's passed for one")
	}
	if s := storetest.New(t); s.Shared() {
		err := s.Change(t.Context(), func(*store.Tx) error {
			s.Sever()
			return nil
		})
		if !store.Unreachable(err) {
			t.Errorf("a commit on a broken connection gave %v", err)
		}
	}
}
