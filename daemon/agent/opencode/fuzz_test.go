package opencode

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/outputtest"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

func FuzzOutput(f *testing.F) {
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer sink.Close()
	answers := &server{address: sink.Listener.Addr().String()}
	outputtest.Fuzz(f, outputtest.Reader{
		Begin: func(host *agent.Host, _ *agent.Child) (func([]byte), func()) {
			s := &session{host: host, gate: permit.New(host), id: "s", turn: newTurn(host.Context())}
			s.server = answers
			return func(line []byte) {
				if closed(s.turn.ended) {
					s.turn = newTurn(host.Context())
				}
				s.onLine(line)
			}, s.work.Wait
		},
		Sound: `data:{"type":"session.status","properties":{"sessionID":"s","status":{"type":"retry","message":"` + outputtest.Word + `"}}}`,
	},
		`data:{"type":"session.status","properties":{"sessionID":"s","status":{"type":"busy"}}}
data:{"type":"message.part.updated","properties":{"sessionID":"s","part":{"id":"p","type":"text","text":"a","time":{}}}}
data:{"type":"message.part.delta","properties":{"sessionID":"s","partID":"p","delta":"\u0000"}}
data:{"type":"message.part.updated","properties":{"sessionID":"s","part":{"id":"t","type":"tool","state":{"status":"error","input":{"command":"ls"}}}}}
data:{"type":"message.part.updated","properties":{"sessionID":"s","part":{"type":"step-finish","tokens":{"input":1,"output":-1}}}}
data:{"type":"session.status","properties":{"sessionID":"s","status":{"type":"idle"}}}`,
		`data:{"type":"permission.asked","properties":{"sessionID":"s","id":"1","permission":"edit","patterns":["a"],"metadata":{"diff":"d"}}}`,
		`data:{"type":"question.asked","properties":{"sessionID":"s","id":"1","questions":[{"question":"q","options":[{"label":"a"}]}]}}`,
		`data:{"type":"session.error","properties":{"sessionID":"s","error":{"name":"ProviderAuthError"}}}`,
	)
}
