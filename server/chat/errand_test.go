package chat

import (
	"testing"
	"testing/synctest"
)

func TestAnErrandRunsOnceMoreForAllThatWasRaisedDuringARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs, finish := 0, make(chan struct{})
		e := &errand{job: func() { runs++; <-finish }}
		e.raise()
		synctest.Wait()
		e.raise()
		e.raise()
		finish <- struct{}{}
		finish <- struct{}{}
		if synctest.Wait(); runs != 2 {
			t.Fatalf("%d runs, want 2", runs)
		}

		e.raise()
		synctest.Wait()
		closed := false
		go func() { e.close(); closed = true }()
		if synctest.Wait(); closed {
			t.Fatal("close did not wait for the run")
		}
		e.raise()
		finish <- struct{}{}
		if synctest.Wait(); !closed || runs != 3 {
			t.Errorf("closed is %v after %d runs, want true after 3", closed, runs)
		}
	})
}
