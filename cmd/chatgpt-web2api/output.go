package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
)

const jsonFlag = "json"

type object = map[string]any

// withJSON gives a command, and those below it, the --json flag.
func withJSON(command *cobra.Command) *cobra.Command {
	command.PersistentFlags().Bool(jsonFlag, false, "print JSON")
	return command
}

func wantsJSON(command *cobra.Command) bool {
	flag := command.Flag(jsonFlag)
	return flag != nil && flag.Value.String() == "true"
}

// printResult prints the value under --json, and otherwise the text.
func printResult(command *cobra.Command, value any, text string) error {
	if wantsJSON(command) {
		return writeJSON(command.OutOrStdout(), value)
	}
	if text == "" {
		// A daemon may have no standard output to write to.
		return nil
	}
	_, err := io.WriteString(command.OutOrStdout(), text)
	return err
}

// table lines up the rows. Only the last column may hold text of any width.
func table(rows ...[]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
	return text.String()
}

// stripControls removes control characters, with which an answer or a title could control a terminal.
func stripControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(stripControls(text)), " ") }

// printText gives a pipe or a file the exact bytes, and a terminal the text without control characters.
func printText(out io.Writer, text string) error {
	if isTerminal(out) {
		text = stripControls(text)
	}
	_, err := io.WriteString(out, text)
	return err
}

// formatDuration writes a duration for the user: 0.4 s, 12 s, 5 min, 1 h 20 min.
func formatDuration(d time.Duration) string {
	if d = max(0, d); d < 10*time.Second {
		return fmt.Sprintf("%g s", float64(d.Round(100*time.Millisecond).Milliseconds())/1000)
	}
	whole := int(d.Round(time.Second).Seconds())
	switch {
	case whole < 60:
		return fmt.Sprintf("%d s", whole)
	case whole < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", whole/60, whole%60), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60), " 0 min")
}

func formatSeconds(seconds float64) string {
	return formatDuration(time.Duration(seconds * float64(time.Second)))
}

// countdown never shows 0 before the moment has come.
func countdown(to time.Time) string {
	return formatDuration(time.Until(to).Truncate(time.Second) + time.Second)
}

func localTime(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }

// counted is "1 turn" or "2 turns".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
