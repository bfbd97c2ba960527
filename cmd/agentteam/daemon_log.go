package main

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	logMiB      = 10
	earlierLogs = 3
)

// daemonLog is a daemon's log in its home. The file is opened by the first record, so a
// daemon that finds the home taken leaves it alone.
type daemonLog struct {
	*slog.Logger
	io.Closer
	home string
}

func logPath(home string) string { return filepath.Join(home, "logs", "daemon.log") }

func openDaemonLog(home string, alsoStderr bool) (daemonLog, error) {
	level, err := logLevel(slog.LevelInfo)
	file := &lumberjack.Logger{Filename: logPath(home), MaxSize: logMiB, MaxBackups: earlierLogs}
	var handler slog.Handler = slog.NewJSONHandler(file, &slog.HandlerOptions{Level: level})
	if alsoStderr {
		handler = slog.NewMultiHandler(handler, stderrHandler(level))
	}
	return daemonLog{takeOverLog(handler), file, home}, err
}

// keepCrashes saves what a panic prints, which a service may have nowhere else to put.
// The file starts again once it is as large as a log.
func (l daemonLog) keepCrashes() {
	path, mode := filepath.Join(filepath.Dir(logPath(l.home)), "crash.log"), os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > logMiB<<20 {
		mode = os.O_TRUNC
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // The open reports it.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err == nil {
		defer file.Close()
		err = debug.SetCrashOutput(file, debug.CrashOptions{})
	}
	if err != nil {
		l.Warn("a crash will leave no trace in the home", "error", err)
	}
}
