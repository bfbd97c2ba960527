package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
)

func TestAPatchIsExactInAPipeAndOnlyTextOnATerminal(t *testing.T) {
	const patch = "diff --git a/x b/x\n@@ -1 +1 @@\n-\t\"a\"\r\n+\x1b]0;title\a\u202e\xff\n"
	for printer, want := range map[patchPrinter]string{
		{}: patch,
		{escape: true, colour: true}: "\x1b[1mdiff --git a/x b/x\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m-\t\"a\"\\r\x1b[0m\n" +
			"\x1b[32m" + `+\x1b]0;title\a\u202e\xff` + "\x1b[0m\n",
	} {
		var out strings.Builder
		if err := printer.print(&out, io.Discard, strings.NewReader(patch)); err != nil || out.String() != want {
			t.Errorf("%+v printed %q, %v", printer, out.String(), err)
		}
	}
	if err := (patchPrinter{}).print(io.Discard, io.Discard, strings.NewReader(patch+endpoint.CutLine)); !errors.Is(err, errPatchCut) {
		t.Errorf("a cut patch in a pipe gave %v", err)
	}
}
