package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/version"
)

type doctor struct {
	checkup                   diag.Checkup
	asJSON, report, selectors bool
}

func doctorCommand() *cobra.Command {
	var d doctor
	command := configured(&cobra.Command{
		Use: "doctor [function]", Short: "Find what is broken, and how to fix it", Args: cobra.MaximumNArgs(1),
		Long: "Check the browser, profile, sign-in, page and reads, and send nothing. With a function, such as list_projects,\n" +
			"print its failed requests instead. Exits with 0 if all is well, 1 if a check failed, and 2 if you must do something in the browser.",
	}, d.run)
	flags := command.Flags()
	flags.BoolVar(&d.asJSON, "json", false, "print JSON")
	flags.BoolVar(&d.checkup.Send, "send", false, "also send one prompt in a temporary chat, and check that the prompt and the answer arrive unchanged")
	flags.BoolVar(&d.report, "report", false, "also write a file for a public bug report, into the current folder")
	flags.StringVar(&d.checkup.Verify, "verify", "", "check only the read of this `function`")
	flags.BoolVar(&d.selectors, "selectors", false, "print the built-in selectors and labels, and check nothing")
	return command
}

func (d *doctor) run(command *cobra.Command, args []string, cfg config.Config) error {
	checking := d.report || d.checkup != diag.Checkup{}
	switch {
	case d.selectors && (checking || len(args) > 0):
		return errcode.Invalid("", "--selectors cannot be combined with a function, --send, --verify or --report")
	case d.selectors:
		_, err := command.OutOrStdout().Write(browser.BuiltInSelectors())
		return err
	case len(args) > 0 && checking:
		return errcode.Invalid("", "with a function name, doctor only lists failed requests; to test that function, use --verify FUNCTION")
	case len(args) > 0:
		return d.showFailures(command, cfg, args[0])
	}
	diagnosis, err := d.diagnose(command, cfg)
	if err != nil {
		return err
	}
	if d.asJSON {
		err = writeIndented(command.OutOrStdout(), diagnosis)
	} else {
		err = printDiagnosis(command.OutOrStdout(), diagnosis)
	}
	if err == nil && d.report {
		err = writeReport(command, diagnosis)
	}
	return cmp.Or(err, verdict(diagnosis.Checks))
}

func (d *doctor) diagnose(command *cobra.Command, cfg config.Config) (diagnosis diag.Diagnosis, err error) {
	ctx := command.Context()
	daemon, err := client.Connect(ctx, cfg)
	if err != nil {
		return checkWithoutDaemon(ctx, cfg, err)
	}
	if d.checkup.Verify == "" && cfg.PaceRead >= time.Second {
		command.PrintErrf("Checking. This reads from the site about ten times, %s apart.\n", cfg.PaceRead)
	}
	if err := daemon.Call(ctx, http.MethodPost, "/v1/doctor", d.checkup, &diagnosis); err != nil || d.checkup.Verify != "" {
		return diagnosis, err
	}
	// Last, since the daemon may have started the browser meanwhile.
	running := diag.Check{Name: "daemon", Status: diag.CheckOK, Detail: fmt.Sprintf("pid %d, at %s", daemon.PID, daemon.REST)}
	diagnosis.Checks = slices.Concat(checkMachine(ctx, cfg), []diag.Check{running}, diagnosis.Checks)
	return diagnosis, nil
}

func verdict(checks []diag.Check) error {
	var failed []string
	code := exitFailed
	for _, check := range checks {
		if check.Status == diag.CheckFail {
			failed = append(failed, check.Name)
		}
		if slices.Contains(needUser, check.Code) {
			code = exitSignIn
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return &exitError{errors.New("failed: " + strings.Join(failed, ", ")), code}
}

func printDiagnosis(out io.Writer, diagnosis diag.Diagnosis) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECK\tRESULT\tDETAIL")
	for _, check := range diagnosis.Checks {
		lines := wrap(check.Detail)
		if check.Fix != "" {
			lines = append(lines, wrap("Fix: "+check.Fix)...)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Name, check.Status, strings.Join(lines, "\n\t\t"))
	}
	if err := table.Flush(); err != nil || len(diagnosis.FailedRequests) == 0 {
		return err
	}
	fmt.Fprintln(out, "\nRequests that have failed since the daemon started:")
	return printFailures(out, diagnosis.FailedRequests)
}

// wrap breaks a table's last cell into lines. The text may be the site's, so no control character is kept.
func wrap(text string) (lines []string) {
	const width = 90
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func (d *doctor) showFailures(command *cobra.Command, cfg config.Config, function string) error {
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil {
		return err
	}
	var log diag.FailureLog
	if err := daemon.Call(command.Context(), http.MethodGet, "/v1/failed-requests?function="+url.QueryEscape(function), nil, &log); err != nil {
		return err
	}
	switch out := command.OutOrStdout(); {
	case d.asJSON:
		return writeIndented(out, log)
	case len(log.Requests) > 0:
		return printFailures(out, log.Requests)
	default:
		_, err = fmt.Fprintf(out, "The site has refused no request of %s since the daemon started.\n", function)
		return err
	}
}

func printFailures(out io.Writer, requests []diag.FailedRequest) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LAST AT\tTIMES\tBY\tREQUEST\tSTATUS")
	for _, r := range requests {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s %s\t%d %s\n", r.LastAt.Local().Format(time.DateTime), r.Count, r.By, r.Method, r.Path, r.Status, r.Error)
	}
	return table.Flush()
}

// writeReport leaves out every field that can hold the site's words or a local path.
func writeReport(command *cobra.Command, diagnosis diag.Diagnosis) error {
	diagnosis.Checks = slices.Clone(diagnosis.Checks)
	for i, check := range diagnosis.Checks {
		diagnosis.Checks[i] = diag.Check{Name: check.Name, Status: check.Status, Code: check.Code, Shape: check.Shape}
	}
	report := struct {
		Version string `json:"version"`
		System  string `json:"system"`
		diag.Diagnosis
	}{version.Number, runtime.GOOS + "/" + runtime.GOARCH, diagnosis}
	file, err := os.CreateTemp(".", "chatgpt-web2api-report-"+time.Now().Format(time.DateOnly)+"-*.json")
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if err := errors.Join(writeIndented(file, report), file.Close()); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	command.PrintErrf("Wrote %s. It has none of your text, ids or tokens, so you can share it.\n", file.Name())
	return nil
}

func writeIndented(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
