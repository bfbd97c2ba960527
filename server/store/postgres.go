package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectLimit = 5 * time.Second
	// setupLock is the key of the advisory lock that [Store.Alone] takes.
	setupLock int64 = 0x6167656e74
	// migrationLock is that of a migration's transaction. Every release must use the same.
	migrationLock int64 = 0x6d69677261
)

// postgresURL lets no part of a password pass for a host or a database, which errors name.
var postgresURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

var errPostgresURL = errors.New("the database must be a URL such as postgres://USER@HOST:5432/NAME?sslmode=verify-full, " +
	"with any @ / ? # or % in its user, password or options percent-encoded, and any files that it names readable")

// OpenPostgres opens the PostgreSQL database at a URL and migrates it.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	s, err := ConnectPostgres(url)
	if err != nil {
		return nil, err
	}
	if err := s.Alone(ctx, func() error { return s.Migrate(ctx, nil) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

// ConnectPostgres is [OpenPostgres] without [Store.Migrate]. A password may also come from
// PGPASSWORD or a password file, as for psql. No error holds it.
func ConnectPostgres(url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !postgresURL.MatchString(url) {
		return nil, errPostgresURL // The driver's error quotes the URL.
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectLimit)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "agentteam")
	// A node that freezes in a transaction must not keep a workspace locked.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = cmp.Or(config.RuntimeParams["idle_in_transaction_session_timeout"], "15s")
	s := &Store{dialect: &postgres, postgres: config}
	tracked := *config
	tracked.DialFunc = s.sockets.track(config.DialFunc)
	s.db = pooled(stdlib.OpenDB(tracked))
	return s, nil
}

// Alone runs work while no other process does so on this PostgreSQL database.
func (s *Store) Alone(ctx context.Context, work func() error) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx)) // which releases the lock
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, setupLock); err != nil {
		return err
	}
	return work()
}

// Shared reports whether the database is one that several nodes can use.
func (s *Store) Shared() bool { return s.postgres != nil }

// Sever fails every running query. Where the path to PostgreSQL is dead, they would wait for as long as TCP does.
func (s *Store) Sever() {
	for socket := range s.sockets.open.Range {
		_ = socket.(net.Conn).Close()
	}
	// The idle connections are among them, and no later query should find that out.
	s.db.SetMaxIdleConns(0)
	s.db.SetMaxIdleConns(maxConnections)
}

// sockets are those of the pool.
type sockets struct{ open sync.Map }

type trackedSocket struct {
	net.Conn
	among *sockets
}

func (s *sockets) track(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		socket := &trackedSocket{conn, s}
		s.open.Store(socket, nil)
		return socket, nil
	}
}

func (t *trackedSocket) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	return n, markLost(err)
}

func (t *trackedSocket) Write(p []byte) (int, error) {
	n, err := t.Conn.Write(p)
	return n, markLost(err)
}

// markLost leaves a timeout alone, since that is how the driver cancels a query.
func markLost(err error) error {
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return fmt.Errorf("%w: %s", errLost, err.Error()) // The driver would replace an error that wraps io.EOF.
}

var errLost = errors.New("lost the connection to the database")

// Unreachable reports whether err comes of PostgreSQL being down or out of reach.
func Unreachable(err error) bool {
	_, dialling := errors.AsType[*pgconn.ConnectError](err)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	const shuttingDown = "57P0"
	return dialling || refused && strings.HasPrefix(refusal.Code, shuttingDown) ||
		errors.Is(err, errLost) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

func (t *trackedSocket) Close() error {
	t.among.open.Delete(t)
	return t.Conn.Close()
}
