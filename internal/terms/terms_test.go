package terms

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestScan(t *testing.T) {
	for text, want := range map[string]string{
		"Hello, WORLD.":       "hello world",
		"parseHTTPRequest":    "parse http request parsehttprequest",
		"URLs sha256Sum":      "urls sha256 sum sha256sum",
		"self.max_retries":    "self max retries maxretries selfmaxretries",
		"__init__ a--b end. ": "init a b end",
		"Ｇｏで東京":               "go で 東 で東 京 東京",
		"サーバー、x":              "サ ー サー バ ーバ ー バー x",
		"ΟΔΟΣ οδος Straße":    "οδοσ οδοσ straße",
		"a_東 b":               "a 東 b",
	} {
		var got []string
		Scan(text, func(term []byte, _ Kind) { got = append(got, string(term)) })
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// Terms go between quotes into queries as they are.
func FuzzTermsHaveNoOperator(f *testing.F) {
	for _, seed := range []string{`"a" OR b*`, "東.京_x", "AAb\xff", strings.Repeat("é", 200) + "Xy"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Scan(text, func(term []byte, _ Kind) {
			foreign := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
			if len(term) == 0 || len(term) > maxTerm || !utf8.Valid(term) || strings.ContainsFunc(string(term), foreign) {
				t.Errorf("%q gives the term %q", text, term)
			}
		})
	})
}
