package bench

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	gatewayColumn = "through the gateway"
	directColumn  = "direct"

	downloadPart = "256 MiB"
	eventPart    = "an event"
)

func planGateway(network) ([]report.Column, []report.Target) {
	return []report.Column{timeColumn(gatewayColumn), timeColumn(directColumn), {Name: ratioColumn, Unit: "×"}},
		// An event that waited in a buffer would not arrive at all, since the next is made only after it.
		[]report.Target{{Column: ratioColumn, Factor: 1.1, Part: downloadPart}, {Column: ratioColumn, Factor: 1.5, Part: eventPart}}
}

func measureGateway(ctx context.Context, t *trial) error {
	direct, gateway, err := t.machines[0].Entrances(ctx)
	if err != nil {
		return err
	}
	t.cleanups = append(t.cleanups, direct.Client.Close, gateway.Client.Close)
	interactive := http.Header{http.CanonicalHeaderKey(api.OriginHeader): {"user_interactive"}}
	route := strings.TrimPrefix(t.address(request{file: randomFile, download: true}), "http://"+t.server.Local)
	download := func(e rig.Entrance) timed {
		return func(ctx context.Context) (time.Duration, error) {
			body := randomFile.verifier()
			answer, err := e.Client.Get(ctx, e.URL+route, interactive, body)
			return answer.Took, errors.Join(err, body.complete())
		}
	}
	if err := t.compare(ctx, downloadPart, 11, download(gateway), download(direct)); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var events [2]timed
	for i, e := range []rig.Entrance{gateway, direct} {
		if events[i], err = t.listen(ctx, e, fmt.Sprint("channel", i)); err != nil {
			return err
		}
	}
	return t.compare(ctx, eventPart, 201, events[0], events[1])
}

type timed = func(context.Context) (time.Duration, error)

// listen returns what times a message, from the start of its request until the entrance's stream has it.
func (t *trial) listen(ctx context.Context, e rig.Entrance, channel string) (timed, error) {
	sender := client.New("http://"+t.server.Local, "", t.client)
	if _, err := sender.CreateChannel(ctx, api.NewChannel{Name: channel}); err != nil {
		return nil, err
	}
	next, stop := iter.Pull2(client.New(e.URL, "", e.Client).Events(ctx, channel, client.FromNow))
	t.cleanups = append(t.cleanups, stop)
	_, err, _ := next() // the stream is ready
	return func(ctx context.Context) (time.Duration, error) {
		began := time.Now()
		sent, err := sender.Send(ctx, channel, api.NewMessage{Text: "hello"}, "")
		for event := (api.Event{}); err == nil && (event.Message == nil || event.Message.ID != sent.ID); {
			event, err, _ = next()
		}
		return time.Since(began), err
	}, err
}

// compare times the two ways in pairs, so that both meet the same noise, and takes the median of the pairs' ratios.
func (t *trial) compare(ctx context.Context, part string, samples int, gateway, direct timed) error {
	var straight series
	var ratios []float64
	through, err := t.sample(ctx, effort{samples: samples}, func(ctx context.Context) (time.Duration, error) {
		without, err := direct(ctx)
		if err != nil {
			return 0, err
		}
		with, err := gateway(ctx)
		straight.add(without)
		ratios = append(ratios, with.Seconds()/without.Seconds())
		return with, err
	})
	if err == nil {
		t.record(part, figures{gatewayColumn: through.quantile(0.5), directColumn: straight.quantile(0.5), ratioColumn: figure(report.Quantile(ratios, 0.5), len(ratios))})
	}
	return err
}
