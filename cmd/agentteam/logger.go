package main

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/lmittmann/tint"
)

// newLogger logs to standard error: for people on a terminal, as JSON elsewhere.
// It also takes over what libraries print through package log.
func newLogger() (*slog.Logger, error) { return newLoggerFrom(slog.LevelInfo) }

// newLoggerFrom is newLogger with the level that holds unless AGENTTEAM_LOG gives one.
func newLoggerFrom(level slog.Level) (*slog.Logger, error) {
	level, err := logLevel(level)
	if err != nil {
		return nil, err
	}
	return takeOverLog(stderrHandler(level)), nil
}

func logLevel(level slog.Level) (slog.Level, error) {
	if name := strings.TrimSpace(os.Getenv("AGENTTEAM_LOG")); name != "" && level.UnmarshalText([]byte(name)) != nil {
		return level, fmt.Errorf("AGENTTEAM_LOG is %q; use debug, info, warn or error", name)
	}
	return level, nil
}

func stderrHandler(level slog.Level) slog.Handler {
	if isTerminal(os.Stderr) {
		return tint.NewTextHandler(os.Stderr, &tint.Options{Level: level, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != ""})
	}
	return slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})
}

func takeOverLog(handler slog.Handler) *slog.Logger {
	logger := slog.New(handler)
	log.SetFlags(0)
	log.SetOutput(libraryLog{logger})
	return logger
}

type libraryLog struct{ logger *slog.Logger }

func (l libraryLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if strings.Contains(text, "UDP-Buffer-Sizes") {
		l.logger.Info("small UDP buffers may slow QUIC on very fast lines", "fix", udpBufferFix())
	} else {
		l.logger.Warn(printable(text))
	}
	return len(line), nil
}

func udpBufferFix() string {
	if runtime.GOOS == "linux" {
		return "sudo sysctl -w net.core.rmem_max=7500000 net.core.wmem_max=7500000"
	}
	return "sudo sysctl -w kern.ipc.maxsockbuf=8441037"
}
