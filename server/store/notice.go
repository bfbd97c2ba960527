package store

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
)

const (
	noticeChannel = "agentteam"
	// maxPiece leaves room for a piece's number within PostgreSQL's 8,000 bytes.
	maxPiece = 7900
)

// Notice tells the nodes on a PostgreSQL database to look at something. That of a
// transaction arrives only if it commits, and all arrive in the order of their commits.
type Notice struct {
	// Cursor is where the counter of Workspace has moved to.
	Workspace string `json:",omitempty"`
	Cursor    int64  `json:",omitempty"`
	// Machines have new work or changed agents.
	Machines []string `json:",omitempty"`

	Revoked       bool   `json:",omitempty"`
	Rescheduled   bool   `json:",omitempty"`
	DeletedMemory string `json:",omitempty"`

	// Joined says that a node has started, or is back.
	Joined bool `json:",omitempty"`
	// Seats have changed.
	Seats []SeatChange `json:",omitempty"`

	// Live is not stored, and is for all nodes but From. Gap says that some was dropped before it.
	From string            `json:",omitempty"`
	Live []json.RawMessage `json:",omitempty"`
	Gap  bool              `json:",omitempty"`
}

// NoteWork says that the transaction gives a machine's node something to send.
func (tx *Tx) NoteWork(machineID string) { tx.notice.Machines = append(tx.notice.Machines, machineID) }

// Notify sends a notice by itself.
func (s *Store) Notify(ctx context.Context, notice Notice) error { return s.View(ctx).notify(notice) }

func (v View) notify(notice Notice) error {
	if v.dialect != &postgres {
		return nil
	}
	text, err := json.Marshal(notice)
	if err != nil || string(text) == "{}" {
		return err
	}
	return v.exec(`SELECT pg_notify('`+noticeChannel+`', piece) FROM unnest($1::text[]) AS piece`, split(api.CleanText(string(text))))
}

// split cuts text into pieces, which arrive together. Each starts with the number of those
// that follow it, which also keeps PostgreSQL from taking two for duplicates.
func split(text string) (pieces []string) {
	for text != "" {
		end := min(len(text), maxPiece)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	for i, piece := range pieces {
		pieces[i] = strconv.Itoa(len(pieces)-1-i) + " " + piece
	}
	return pieces
}

// joiner undoes split.
type joiner struct{ text []byte }

func (j *joiner) add(piece string) (whole []byte) {
	following, text, _ := strings.Cut(piece, " ")
	if j.text = append(j.text, text...); following == "0" {
		whole, j.text = j.text, nil
	}
	return whole
}
