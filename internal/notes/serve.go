package notes

import (
	"context"
	"io"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// maxCommands bounds the refs that one push may name, all but one in vain.
const maxCommands = 1000

// ErrBehind refuses a push that would drop a commit.
var ErrBehind = remote.Errorf(remote.CodeChanged, "The Memory has commits that this push lacks, and it takes no force push. Run git pull, and push again.")

var errOneBranch = remote.Errorf(remote.CodeBadRequest, "A Memory has the branch main and nothing else. Run git push origin HEAD:main.")

// Advertise gives what a client of a service reads first. With modern it speaks version 2.
func (r *Repository) Advertise(ctx context.Context, service string, modern bool) ([]byte, error) {
	greeting := packet("# service=%s", service) + sectionEnd
	if service == UploadPack {
		refs, err := r.uploader(modern).Output(ctx, nil, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
		return append([]byte(greeting), refs...), err
	}
	head, err := r.Ref(Branch)
	name := Branch
	if head == "" {
		name = "capabilities^{}"
	}
	return []byte(greeting + packet("%s %s\x00report-status ofs-delta", onWire(head), name) + sectionEnd), err
}

// Upload answers a request to [UploadPack].
func (r *Repository) Upload(ctx context.Context, request io.Reader, modern bool) (io.ReadCloser, error) {
	return r.uploader(modern).Stream(ctx, request, "upload-pack", "--stateless-rpc", ".")
}

func (r *Repository) uploader(modern bool) git.Runner {
	if modern {
		return r.git.Env("GIT_PROTOCOL=version=2")
	}
	return r.git
}

// Receive answers a request to [ReceivePack]. It stands in for git's own program,
// which could apply our rules only by running a hook. Just before the branch moves it
// asks allowed, since an upload can outlast its sender's rights.
func (r *Repository) Receive(ctx context.Context, request io.Reader, allowed func() error) (report string, moved bool, err error) {
	var refs []string
	var commit string
	for lines := 0; ; lines++ {
		line, err := readPacket(request)
		if err == nil && line == "" {
			break
		}
		line, _, _ = strings.Cut(line, "\x00")
		switch fields := strings.Fields(line); {
		case err == nil && lines < maxCommands && len(fields) == 2 && fields[0] == "shallow":
		case err == nil && lines < maxCommands && len(fields) == 3 && commitID.MatchString(fields[1]) && len(fields[2]) <= maxPath:
			commit, refs = fields[1], append(refs, fields[2])
		default:
			return "", false, remote.Errorf(remote.CodeBadRequest, "This is not a push of one branch by git.")
		}
	}
	if len(refs) == 0 {
		return "", false, nil // Git probes so before a large push.
	}
	if err = errOneBranch; len(refs) == 1 && refs[0] == Branch && commit != noCommit {
		err = r.advance(ctx, request, commit, allowed)
	}
	report = packet("unpack ok")
	if err == nil {
		return report + packet("ok %s", Branch) + sectionEnd, true, nil
	}
	refusal, ok := err.(*remote.Error) //nolint:errorlint // One that is wrapped stands for a fault of ours.
	if !ok {
		return "", false, err
	}
	// Git reads the report only once it has sent everything.
	_, _ = io.CopyN(io.Discard, request, api.MaxMemoryHistory)
	for _, ref := range refs {
		report += packet("ng %s %s", ref, refusal.Message)
	}
	return report + sectionEnd, false, nil
}

func (r *Repository) advance(ctx context.Context, pack io.Reader, commit string, allowed func() error) error {
	in, err := r.inspect(ctx, pack, commit)
	if err != nil {
		return err
	}
	defer in.close()
	unlock, err := r.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	head, err := r.Ref(Branch)
	if err != nil {
		return err
	}
	if common, err := base(ctx, in.git, head, commit); err != nil {
		return err
	} else if common != head {
		return ErrBehind
	}
	if err := allowed(); err != nil {
		return err
	}
	if err := in.accept(); err != nil {
		return err
	}
	return r.Move(ctx, Branch, commit)
}
