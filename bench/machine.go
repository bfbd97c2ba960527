package bench

import (
	"context"
	"fmt"
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"
)

func describeMachine(ctx context.Context) string {
	model := runtime.GOARCH
	if info, err := cpu.InfoWithContext(ctx); err == nil && len(info) > 0 {
		model = info[0].ModelName
	}
	return fmt.Sprintf("%d cores of %s, %s, %s", runtime.NumCPU(), model, runtime.GOOS, runtime.Version())
}

// processorLoad is the percentage of all processors that is in use, or 0 where the system does not tell.
func processorLoad(ctx context.Context) float64 {
	load, err := cpu.PercentWithContext(ctx, 150*ms, false)
	if err != nil || len(load) == 0 {
		return 0
	}
	return load[0]
}
