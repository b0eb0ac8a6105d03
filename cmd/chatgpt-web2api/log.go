package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"chatgpt-web2api/internal/config"
)

// openLog logs readable lines to the console, and JSON to log_file if that is set.
func openLog(cfg config.Config, console io.Writer) (log zerolog.Logger, closeLog func() error, err error) {
	var output io.Writer = zerolog.ConsoleWriter{Out: console, NoColor: !isTerminal(console), TimeFormat: time.DateTime}
	closeLog = func() error { return nil }
	if cfg.LogFile != "" {
		file, err := os.OpenFile(cfg.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		if err != nil {
			return log, nil, fmt.Errorf("log_file: %w", err)
		}
		output, closeLog = zerolog.MultiLevelWriter(output, file), file.Close
	}
	return zerolog.New(zerolog.SyncWriter(output)).Level(cfg.LogLevel).With().Timestamp().Logger(), closeLog, nil
}

func isTerminal(stream any) bool {
	if queue, ok := stream.(*queuedWriter); ok {
		stream = queue.out
	}
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
