package server_test

import (
	"context"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// file is what the test's desktop serves. Unlike a real one, it can be made to
// fail or to wait at a chosen byte.
type file struct {
	content string
	// at runs before each read, with the position.
	at     func(position int64) error
	closed chan struct{}
}

type openFile struct {
	file
	reader *strings.Reader
}

func (f *openFile) Seek(offset int64, whence int) (int64, error) {
	return f.reader.Seek(offset, whence)
}

func (f *openFile) Read(p []byte) (int, error) {
	if f.at != nil {
		if err := f.at(f.reader.Size() - int64(f.reader.Len())); err != nil {
			return 0, err
		}
	}
	return f.reader.Read(p)
}

func (f *openFile) Close() error {
	if f.closed != nil {
		close(f.closed)
	}
	return nil
}

// laptop is a machine on the real transport, with files in memory.
type laptop struct {
	files sync.Map // path to file
	stop  func()
}

func (l *laptop) put(path, content string) { l.files.Store(path, file{content: content}) }

func (l *laptop) read(_ context.Context, in endpoint.ReadInput, _ io.Reader) (remote.Answer[endpoint.ReadOutput], error) {
	found, ok := l.files.Load(in.Path)
	if !ok {
		return remote.Answer[endpoint.ReadOutput]{}, remote.Errorf(endpoint.CodeNotFound, "There is no such file.")
	}
	f := found.(file)
	sum := sha256.Sum256([]byte(f.content))
	return remote.Answer[endpoint.ReadOutput]{
		Body: &openFile{f, strings.NewReader(f.content)}, Size: int64(len(f.content)), Validator: string(sum[:8]),
	}, nil
}

func (l *laptop) list(context.Context, endpoint.ListInput, io.Reader) (remote.Answer[endpoint.ListOutput], error) {
	var out endpoint.ListOutput
	for name := range l.files.Range {
		out.Entries = append(out.Entries, endpoint.Entry{Name: name.(string), Kind: endpoint.KindFile, Modified: 1 << 60})
	}
	return remote.Answer[endpoint.ListOutput]{Output: out}, nil
}

func (l *laptop) folders(context.Context, endpoint.FoldersInput, io.Reader) (remote.Answer[endpoint.FoldersOutput], error) {
	return remote.Answer[endpoint.FoldersOutput]{Output: endpoint.FoldersOutput{Folders: []endpoint.Folder{{Name: "app"}}}}, nil
}

// connectLaptop enrols a machine that has the file "digits", and waits until it is online.
func (r *rig) connectLaptop() *laptop {
	l := &laptop{}
	l.put("digits", digits)
	executor := remote.NewExecutor(remote.ExecutorConfig{Logger: silent})
	remote.Handle(executor, endpoint.WorkspaceRead, l.read)
	remote.Handle(executor, endpoint.WorkspaceList, l.list)
	remote.Handle(executor, endpoint.MachineFolders, l.folders)
	remote.Handle(executor, endpoint.AgentCreate, func(context.Context, endpoint.AgentCreateInput, io.Reader) (answer remote.Answer[endpoint.AgentCreateOutput], err error) {
		return answer, nil
	})
	link := session.NewClient(session.ClientConfig{Dialer: r.dialer(), Key: r.enrol("laptop").Key, Version: "1.2.3", Executor: executor, Logger: silent})
	desktop.Attach(link)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { link.Run(ctx) })
	l.stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(l.stop)
	eventually(r.t, "the laptop is online", func() bool { return r.machine().Online })
	return l
}

const digits = "0123456789"

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

func prose(size int) string { return strings.Repeat("some words, again.\n", size/19+1)[:size] }
