package notes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/agentteam/agentteam/session/remote"
)

// Exchange sends a request to one of a server's services, and returns the answer.
type Exchange func(ctx context.Context, service string, request io.Reader) (io.ReadCloser, error)

// Pull makes head, the server's commit, the repository's [Upstream].
func (r *Repository) Pull(ctx context.Context, server Exchange, head string) error {
	known, err := r.Ref(Upstream)
	switch {
	case err != nil || known == head:
		return err
	case head == "":
		return r.Move(ctx, Upstream, "")
	case !commitID.MatchString(head):
		return fmt.Errorf("the server names the commit %.80q: %w", head, errNoPacket)
	}
	request := packet("want %s thin-pack ofs-delta no-progress", head) + sectionEnd
	if known != "" {
		request += packet("have %s", known)
	}
	answer, err := server(ctx, UploadPack, strings.NewReader(request+packet("done")))
	if err != nil {
		return err
	}
	defer answer.Close()
	pack := bufio.NewReader(answer)
	if line, err := readPacket(pack); err != nil {
		return err
	} else if line != "NAK" && !strings.HasPrefix(line, "ACK ") {
		return fmt.Errorf("the server answers %.200q", line)
	}
	in, err := r.inspect(ctx, pack, head)
	if err != nil {
		return err
	}
	defer in.close()
	if err := in.accept(); err != nil {
		return err
	}
	return r.Move(ctx, Upstream, head)
}

// Push sends a commit that descends from [Upstream], and moves that to it. If the
// server has moved on meanwhile, the error is [ErrBehind].
func (r *Repository) Push(ctx context.Context, server Exchange, commit string) error {
	known, err := r.Ref(Upstream)
	if err != nil {
		return err
	}
	revisions := commit + "\n"
	if known != "" {
		revisions += "^" + known + "\n"
	}
	pack, err := r.git.Stream(ctx, strings.NewReader(revisions), "pack-objects", "--revs", "--stdout", "--thin", "--delta-base-offset", "--quiet")
	if err != nil {
		return err
	}
	defer pack.Close()
	order := packet("%s %s %s\x00report-status", onWire(known), commit, Branch) + sectionEnd
	answer, err := server(ctx, ReceivePack, io.MultiReader(strings.NewReader(order), pack))
	if err != nil {
		return err
	}
	defer answer.Close()
	verdict, err := readPacket(answer)
	if err == nil {
		verdict, err = readPacket(answer)
	}
	switch reason := strings.TrimPrefix(verdict, "ng "+Branch+" "); {
	case err != nil:
		return err
	case verdict == "ok "+Branch:
		return r.Move(ctx, Upstream, commit)
	case reason == remote.Public(ErrBehind).Message:
		return ErrBehind
	default:
		return errors.New(reason)
	}
}
