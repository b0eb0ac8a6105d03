package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"chatgpt-web2api/internal/diag"
)

// printDiagnosis prints what needs the user first. Unless verbose, the checks that passed share one line.
// Lines are not wrapped, so that a path can be copied.
func printDiagnosis(out io.Writer, diagnosis diag.Diagnosis, verbose bool) error {
	var text strings.Builder
	counts := map[string]int{}
	for _, group := range [][2]string{{diag.CheckFail, "FAILED"}, {diag.CheckWarn, "WARNING"}, {diag.CheckOK, "ok"}, {diag.CheckSkipped, "skipped"}} {
		for _, check := range diagnosis.Checks {
			if check.Status != group[0] {
				continue
			}
			counts[check.Status]++
			if !verbose && !isFix(check) && !slices.Contains([]string{diag.CheckFail, diag.CheckWarn}, check.Status) {
				continue
			}
			fmt.Fprintf(&text, "%-8s %s: %s\n", group[1], check.Name, oneLine(check.Detail))
			if check.Fix != "" {
				fmt.Fprintf(&text, "%-8s Fix: %s\n", "", oneLine(check.Fix))
			}
		}
	}
	if !verbose {
		fmt.Fprintf(&text, "Checks passed: %d. Skipped: %d. To list them, add --verbose.\n", counts[diag.CheckOK], counts[diag.CheckSkipped])
	}
	if _, err := io.WriteString(out, text.String()); err != nil || len(diagnosis.FailedRequests) == 0 {
		return err
	}
	fmt.Fprintln(out, "\nRequests that have failed since the daemon started:")
	return printFailures(out, diagnosis.FailedRequests)
}

func printFailures(out io.Writer, requests []diag.FailedRequest) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LAST AT\tTIMES\tBY\tREQUEST\tSTATUS")
	for _, r := range requests {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s %s\t%d %s\n", r.LastAt.Local().Format(time.DateTime), r.Count, r.By, r.Method, r.Path, r.Status, r.Error)
	}
	return table.Flush()
}
