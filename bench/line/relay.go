package line

import "sync/atomic"

// relay carries packets between the two hosts' devices.
type relay struct {
	config   atomic.Pointer[Config]
	up, down *lane
	stop     func()
}

func startRelay(desktop, server *Host, config Config) (*relay, error) {
	r := &relay{up: newLane(config.Seed, 0), down: newLane(config.Seed, 1)}
	r.config.Store(&config)
	if err := r.start(desktop, server); err != nil {
		return nil, err
	}
	return r, nil
}
