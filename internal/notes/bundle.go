package notes

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
)

const bundleMark = "# v2 git bundle\n"

// Bundle writes the branch and its history as a file that git can clone, or nothing if
// there is no commit. It takes no lock: the branch only ever moves forward, so whatever is
// pushed or packed meanwhile, the commit that it read first stays whole.
func (r *Repository) Bundle(ctx context.Context, to io.Writer) error {
	head, err := r.Ref(Branch)
	if err != nil || head == "" {
		return err
	}
	pack, err := r.git.Stream(ctx, strings.NewReader(head+"\n"), "pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet")
	if err != nil {
		return err
	}
	defer pack.Close()
	_, err = io.Copy(to, io.MultiReader(strings.NewReader(bundleMark+head+" "+Branch+"\n\n"), pack))
	return err
}

// Unbundle makes the repository from what [Repository.Bundle] wrote.
func (r *Repository) Unbundle(ctx context.Context, bundle io.Reader) error {
	if err := r.Init(); err != nil {
		return err
	}
	pack := bufio.NewReader(bundle)
	header := make([]byte, len(bundleMark+noCommit+" "+Branch+"\n\n"))
	if _, err := io.ReadFull(pack, header); err == io.EOF {
		return nil
	} else if err != nil {
		return err
	}
	head := string(header[len(bundleMark):][:len(noCommit)])
	if !commitID.MatchString(head) {
		return errors.New("it is not the bundle of a Memory")
	}
	if _, err := r.git.Output(ctx, pack, "index-pack", "--stdin", "--strict"); err != nil {
		return err
	}
	return r.Move(ctx, Branch, head)
}
