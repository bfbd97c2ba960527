package review

import "testing"

func FuzzCursor(f *testing.F) {
	f.Add(cursor{"token", "a/\xff"}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := parseCursor(text); ok {
			if again, ok := parseCursor(c.String()); !ok || again != c {
				t.Errorf("%q came back as %q", c, again)
			}
		}
	})
}
