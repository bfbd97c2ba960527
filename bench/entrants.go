package bench

import "github.com/agentteam/agentteam/bench/report"

// This file decides who takes part in a job.

func (r *runner) newTrial(j job, c contender) *trial {
	return &trial{contender: c, network: j.network, samples: r.Samples, links: map[string]int{}}
}

func (r *runner) ourTrials(j job) (trials []*trial) {
	carriers := j.carriers
	if len(r.Carriers) > 0 && !j.needsAuto {
		carriers = r.Carriers
	}
	if len(carriers) == 0 {
		carriers = []string{auto}
	}
	for _, carrier := range carriers {
		c := contender{carrier: carrier, expected: carrier}
		switch {
		case j.blockUDP && carrier == quic:
			continue
		case j.blockUDP && carrier == auto:
			c.expected = ""
		case carrier == auto:
			c.expected = quic
		}
		if c.expected != quic && j.network != loopback {
			c.congestion = r.Congestions[0]
		}
		trials = append(trials, r.newTrial(j, c))
	}
	return trials
}

func (r *runner) peerTrials(j job) (trials []*trial) {
	for _, p := range r.Peers {
		congestions := r.Congestions
		switch {
		case p.QUIC() && j.blockUDP:
			continue
		case p.QUIC() || j.network == loopback:
			congestions = []string{""}
		}
		for _, congestion := range congestions {
			trials = append(trials, r.newTrial(j, contender{peer: &p, congestion: congestion}))
		}
	}
	return trials
}

// borrowPeers returns the rows of this run that need not be measured again.
func (r *runner) borrowPeers(j job) (rows []report.Row) {
	for _, table := range r.latest.Tables {
		if table.Case == j.peersAsIn && table.Line == j.network.name {
			for _, row := range table.Rows {
				if !row.Ours && !row.QUIC {
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}
