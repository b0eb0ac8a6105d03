package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/diag"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/version"
)

type doctor struct {
	checkup                            diag.Checkup
	asJSON, report, selectors, verbose bool
}

func doctorCommand() *cobra.Command {
	var d doctor
	command := forDoctor(&cobra.Command{
		Use: "doctor [function]", Short: "Find what is broken, and how to fix it", Args: cobra.MaximumNArgs(1),
		Long: "Check the browser, profile, sign-in, page and reads, and send nothing. With a function, such as list_projects,\n" +
			"print its failed requests instead. Exits with 0 if all is well, 1 if a check failed, and 2 if you must do something in the browser.",
	}, d.run)
	flags := command.Flags()
	flags.BoolVar(&d.asJSON, "json", false, "print JSON")
	flags.BoolVar(&d.verbose, "verbose", false, "also list the checks that passed")
	flags.BoolVar(&d.checkup.Fix, "fix", false, "find the page's broken controls and write selectors for them; checks only the page, and sends nothing")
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
		return errcode.Invalid("", "--selectors cannot be combined with a function, --fix, --send, --verify or --report")
	case d.selectors:
		_, err := command.OutOrStdout().Write(asciiUnlessTerminal(command.OutOrStdout(), browser.BuiltInSelectors()))
		return err
	case d.checkup.Fix && (d.checkup.Send || d.checkup.Verify != ""):
		return errcode.Invalid("", "--fix sends nothing and reads nothing, so you cannot combine it with --send or --verify")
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
		err = printDiagnosis(command.OutOrStdout(), diagnosis, d.verbose)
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
	if d.checkup.Verify == "" && !d.checkup.Fix && cfg.PaceRead >= time.Second {
		command.PrintErrf("Checking. This reads from the site about ten times, %s apart.\n", cfg.PaceRead)
	}
	if err := daemon.Call(ctx, http.MethodPost, "/v1/doctor", d.checkup, &diagnosis); err != nil || d.checkup.Verify != "" {
		return diagnosis, err
	}
	for _, control := range diagnosis.NeedClick {
		if diagnosis, err = askForClick(command, daemon, control, diagnosis); err != nil {
			return diagnosis, err
		}
	}
	// Last, since the daemon may have started the browser meanwhile.
	running := diag.Check{Name: "daemon", Status: diag.CheckOK, Detail: fmt.Sprintf("pid %d, at %s", daemon.PID, daemon.REST)}
	diagnosis.Checks = slices.Concat(checkMachine(ctx, cfg), []diag.Check{running}, diagnosis.Checks)
	return diagnosis, nil
}

// askForClick has the user point at a control. It returns the new diagnosis, with the fixes that were made before.
func askForClick(command *cobra.Command, daemon *client.Client, control diag.Control, before diag.Diagnosis) (after diag.Diagnosis, err error) {
	command.PrintErrf("Click %s now, in the ChatGPT window, once it shows a yellow bar. The page does not get your click.\n"+
		"If your page does not have it, press Ctrl+C.\n", control.Name)
	err = daemon.Call(command.Context(), http.MethodPost, "/v1/doctor", diag.Checkup{Fix: true, Click: control.ID}, &after)
	earlier := slices.DeleteFunc(slices.Clone(before.Checks), func(c diag.Check) bool { return !isFix(c) || c.Name == "fix "+control.Key })
	after.Checks = append(earlier, after.Checks...)
	return after, err
}

// isFix reports whether a check tells of a change that doctor --fix made or tried.
func isFix(check diag.Check) bool {
	return check.Name == "fix" || strings.HasPrefix(check.Name, "fix ")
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

func writeIndented(out io.Writer, value any) error { return encodeJSON(out, value, "  ") }
