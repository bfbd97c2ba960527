package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/quictransport"
)

// Entrance is a way to the server's API.
type Entrance struct {
	URL    string
	Client *Client
}

// Entrances returns two ways from the machine to the server's TLS port, as the first
// user: straight there, and through the daemon's gateway as the desktop app goes.
func (m *Machine) Entrances(ctx context.Context) (direct, throughGateway Entrance, err error) {
	issued, err := client.New("http://"+m.server.Local, "", m.server.Client).CreateLink(ctx, api.LinkToSignIn)
	if err != nil {
		return direct, throughGateway, err
	}
	link, err := api.ParseLink(issued.URL)
	if err != nil {
		return direct, throughGateway, err
	}
	if direct, err = m.direct(link); err == nil {
		throughGateway, err = m.window(ctx, link)
	}
	return direct, throughGateway, err
}

// direct speaks HTTP/1.1, which is the quicker for one download.
func (m *Machine) direct(link api.Link) (Entrance, error) {
	pin, err := quictransport.ParsePin(link.Pin)
	if err != nil {
		return Entrance{}, err
	}
	dialer, err := quictransport.NewDialer(quictransport.DialerConfig{URL: link.URL, Pin: pin})
	if err != nil {
		return Entrance{}, err
	}
	c := NewClient(m.Config.Host, m.server.Token)
	c.transport.TLSClientConfig = dialer.HTTPTransport().TLSClientConfig
	return Entrance{link.URL, c}, nil
}

// window reads the receipt itself, since package control cannot dial into a namespace.
func (m *Machine) window(ctx context.Context, link api.Link) (Entrance, error) {
	var receipt struct {
		control.Identity
		URL, Capability string
	}
	text, err := os.ReadFile(filepath.Join(m.Home(), "daemon.json"))
	if err == nil {
		err = json.Unmarshal(text, &receipt)
	}
	if err != nil {
		return Entrance{}, err
	}
	e := Entrance{receipt.URL, NewClient(m.Config.Host, "")}
	var lease uisession.Lease
	err = e.post(ctx, "/control/v2/ui-sessions", http.Header{"Agentteam-Control": {receipt.Capability}, "Agentteam-Instance": {receipt.Instance}},
		map[string]any{"process": receipt.Process, "owner": receipt.Owner}, &lease)
	if err != nil {
		return e, err
	}
	e.Client.token = lease.Bearer
	var signedIn gateway.SignedIn
	if err := e.post(ctx, "/onboarding/link", http.Header{}, gateway.LinkSignIn{Link: link.String()}, &signedIn); err != nil {
		return e, err
	}
	return e, e.post(ctx, "/onboarding/activate", http.Header{}, gateway.Choice{ID: signedIn.Targets[0].ID}, new(gateway.ActiveServer))
}

func (e Entrance) post(ctx context.Context, route string, header http.Header, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL+gateway.Prefix+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := e.Client.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the daemon answered %s with %s", route, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(out)
}
