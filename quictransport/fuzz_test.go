package quictransport

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
)

func FuzzHello(f *testing.F) {
	f.Add("Bearer key", "aGk=")
	f.Add("", "!")
	f.Fuzz(func(t *testing.T, authorization, payload string) {
		hello, err := helloFrom(http.Header{"Authorization": {authorization}, helloHeader: {payload}})
		if err != nil {
			return
		}
		if again, err := helloFrom(hello.header()); err != nil || again.Bearer != hello.Bearer || !bytes.Equal(again.Payload, hello.Payload) {
			t.Errorf("%q came back as %q, %v", hello, again, err)
		}
	})
}

func FuzzOnlyAMarkedAnswerOpensALink(f *testing.F) {
	f.Add(":aGk=", "")
	f.Add("refused", `{"code":"C","detail":"d"}`)
	f.Add("refused", "null")
	f.Add("", "<html>")
	f.Fuzz(func(t *testing.T, mark, body string) {
		_, err := answerFrom(&http.Response{Header: http.Header{answerHeader: {mark}}, Body: io.NopCloser(strings.NewReader(body))})
		if err == nil && !strings.HasPrefix(mark, ":") {
			t.Error("it was accepted")
		}
	})
}

func FuzzParsePin(f *testing.F) {
	f.Add(" " + Pin{1}.String() + "\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if pin, err := ParsePin(text); err == nil {
			if again, err := ParsePin(pin.String()); err != nil || again != pin {
				t.Errorf("%s came back as %s, %v", pin, again, err)
			}
		}
	})
}
