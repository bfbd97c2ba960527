package chat

import "sync"

// errand runs a job whenever it is raised, one run at a time. It has a goroutine only
// meanwhile: the collector would scan one that waits for each idle machine.
type errand struct {
	job func()

	mu                      sync.Mutex
	raised, running, closed bool
	runs                    sync.WaitGroup
}

// raise makes sure that a run begins after this call.
func (e *errand) raise() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.raised = true; !e.running && !e.closed {
		e.running = true
		e.runs.Go(e.run)
	}
}

func (e *errand) run() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.raised && !e.closed {
		e.raised = false
		e.mu.Unlock()
		e.job()
		e.mu.Lock()
	}
	e.running = false
}

// close waits for a run in progress, and allows no more.
func (e *errand) close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.runs.Wait()
}
