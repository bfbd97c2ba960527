package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NodeSilence is how long PostgreSQL waits for a node that says nothing before it counts as gone.
const NodeSilence = 5 * time.Second

// ErrNodeRuns says that a running node has that URL.
var ErrNodeRuns = errors.New("another node has this URL")

// Node is a server that has run on this database.
type Node struct {
	URL, Stamp string
	Running    bool
}

// stopped is true of a row of nodes that has no [Attendance], and then keeps it from
// starting one until the transaction ends.
const stopped = `pg_try_advisory_xact_lock_shared(hashtextextended(url, 0))`

// Nodes lists them. To the node that asks, its own row is running once it attends.
func (v View) Nodes() ([]Node, error) {
	return all(v, func(r row) (n Node, err error) {
		err = r.Scan(&n.URL, &n.Stamp, &n.Running)
		return n, err
	}, `SELECT url, stamp, NOT `+stopped+` FROM nodes ORDER BY url`)
}

// Attendance is the connection by which a node counts as running, and hears notices.
// PostgreSQL ends it when the node dies or falls silent. It is for one goroutine.
type Attendance struct {
	url    string
	conn   *pgx.Conn
	pieces joiner
}

// Attend makes a node count as running. The seats that it had before become vacant.
func (s *Store) Attend(ctx context.Context, node Node) (*Attendance, error) {
	config := s.postgres.Copy()
	config.RuntimeParams["idle_session_timeout"] = fmt.Sprint(NodeSilence.Milliseconds())
	// The node's own earlier connection may take that long to go.
	config.RuntimeParams["lock_timeout"] = fmt.Sprint((NodeSilence + time.Second).Milliseconds())
	ctx, cancel := context.WithTimeout(ctx, 3*NodeSilence)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	a := &Attendance{url: node.URL, conn: conn}
	_, err = conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended($1, 0))`, node.URL)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "55P03" { // lock_not_available
		err = ErrNodeRuns
	}
	if err == nil {
		_, err = conn.Exec(ctx, `LISTEN `+noticeChannel)
	}
	if err == nil {
		err = s.Change(ctx, func(tx *Tx) error {
			// The others may have been upgraded while this node was cut off.
			if err := tx.checkNoMigration(); err != nil {
				return err
			}
			tx.notice.Joined = true
			if err := tx.exec(`INSERT INTO nodes (url, stamp) VALUES ($1, $2) ON CONFLICT (url) DO UPDATE SET stamp = excluded.stamp`, node.URL, node.Stamp); err != nil {
				return err
			}
			return tx.VacateSeats(node.URL)
		})
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Beat must be called well within each [NodeSilence]. It reports whether any other node runs.
func (a *Attendance) Beat(ctx context.Context) (company bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, NodeSilence)
	defer cancel()
	err = a.conn.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM nodes WHERE url <> $1 AND NOT `+stopped+`)`, a.url).Scan(&company)
	return company, err
}

// Next returns the next notice, or nil if none has come by then.
func (a *Attendance) Next(ctx context.Context, until time.Time) (*Notice, error) {
	waiting, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for {
		heard, err := a.conn.WaitForNotification(waiting)
		if heard == nil {
			if waiting.Err() != nil && !a.conn.IsClosed() {
				err = ctx.Err()
			}
			return nil, err
		}
		if whole := a.pieces.add(heard.Payload); whole != nil {
			notice := new(Notice)
			return notice, json.Unmarshal(whole, notice)
		}
	}
}

// Close makes the node count as gone.
func (a *Attendance) Close() { _ = a.conn.PgConn().Conn().Close() }
