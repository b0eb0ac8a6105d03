package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/errcode"
)

// The exit codes. Scripts rely on them: never renumber one.
const (
	exitFailed      = 1
	exitSignIn      = 2 // or anything else that the user must do
	exitUnfinished  = 3 // the wait ended, and the turn continues
	exitBadInput    = 4
	exitLimited     = 5
	exitUnanswered  = 6 // the prompt was sent, or may have been: do not send it again
	exitNotRunning  = 7
	exitInterrupted = 130
)

var needUser = []errcode.Code{
	errcode.SignedOut, errcode.Challenge, errcode.AccountWarning, errcode.BreakerOpen, errcode.QueuePaused,
	errcode.PermissionCard, errcode.ComparisonPending, errcode.DraftInComposer,
}

var classExits = map[errcode.Class]int{
	errcode.ClassBadRequest: exitBadInput, errcode.ClassNotFound: exitBadInput, errcode.ClassLimited: exitLimited,
}

// exitError is a failure with an exit code of its own.
type exitError struct {
	error
	code int
}

func (e *exitError) Unwrap() error { return e.error }

// usageError is a mistake on the command line.
func usageError(command *cobra.Command, err error) error {
	failure := errcode.Invalid("", "%v", err)
	failure.Next = "See: " + command.CommandPath() + " --help"
	return failure
}

// markUsageErrors gives cobra's own usage errors the right exit code, in every command.
func markUsageErrors(command *cobra.Command) {
	command.SetFlagErrorFunc(usageError)
	if !command.Runnable() {
		// Otherwise a mistyped subcommand prints the help and succeeds.
		command.Args, command.RunE = cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.Help() }
	}
	checkArguments := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		err := command.ValidateFlagGroups()
		if err == nil && checkArguments != nil {
			err = checkArguments(command, args)
		}
		if err == nil {
			return nil
		}
		if command.SuggestionsMinimumDistance = 2; len(args) > 0 {
			if similar := command.SuggestionsFor(args[0]); len(similar) > 0 {
				err = fmt.Errorf("%w; did you mean %s?", err, strings.Join(similar, " or "))
			}
		}
		return usageError(command, err)
	}
	for _, child := range command.Commands() {
		markUsageErrors(child)
	}
}

func exitCode(command *cobra.Command, err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	failure, known := errors.AsType[*errcode.Error](err)
	switch {
	case command.Name() == "ensure":
		// Start-up hooks written for the Python tool know only 0, 1 and 2.
		return exitFailed
	case command.Context() != nil && command.Context().Err() != nil:
		return exitInterrupted
	case errors.Is(err, client.ErrNotRunning):
		return exitNotRunning
	case !known:
		return exitFailed
	case failure.Sent == errcode.SentYes || failure.Sent == errcode.SentUnknown:
		return exitUnanswered
	case slices.Contains(needUser, failure.Code):
		return exitSignIn
	case failure.Code != errcode.Cancelled && classExits[failure.Code.Class()] != 0:
		return classExits[failure.Code.Class()]
	}
	return exitFailed
}

// report explains a failure on standard error, and returns the exit code.
func report(command *cobra.Command, err error) int {
	code := exitCode(command, err)
	failure := errcode.Error{}
	if known, ok := errors.AsType[*errcode.Error](err); ok {
		failure = *known
	}
	// REST ends a message with its next step, for clients that show nothing else.
	failure.Message = strings.TrimSuffix(err.Error(), ". "+failure.Next)
	failure.Next = nextCommand(&failure)
	if wantsJSON(command) {
		_ = writeJSON(command.ErrOrStderr(), errorJSON(&failure, code)) // there is nowhere to report a failed write
		return code
	}
	command.PrintErrln("chatgpt-web2api:", stripControls(failure.Message))
	if failure.Next != "" {
		command.PrintErrln(stripControls(failure.Next))
	}
	if !failure.RetryAt.IsZero() {
		command.PrintErrf("Try again in %s.\n", formatDuration(time.Until(failure.RetryAt)))
	}
	return code
}

// errorJSON leaves out "sent" and the other fields if the failure did not come from the daemon.
func errorJSON(failure *errcode.Error, code int) map[string]any {
	if failure.Code == "" {
		return map[string]any{"error": map[string]string{"message": failure.Message}, "exit_code": code}
	}
	return map[string]any{"error": failure, "exit_code": code}
}

// nextCommand replaces next steps that name routes and tools with ones that name commands.
func nextCommand(failure *errcode.Error) string {
	switch id := failure.OperationID; {
	case failure.Code == errcode.OutcomeUnknown && id != "":
		return fmt.Sprintf("Do not send it again. Run `chatgpt-web2api turns recheck %s`, or look at the chat and run `chatgpt-web2api turns dismiss %s`.", id, id)
	case failure.Code == errcode.ConversationHeld:
		return "To unblock the conversation, run `chatgpt-web2api turns recheck ID`, or look at the chat and run `chatgpt-web2api turns dismiss ID`."
	case failure.Code == errcode.Generating:
		return "Wait for that answer to end, then ask again."
	case failure.Code == errcode.Cancelled, failure.Next == errcode.Invalid("", "").Next:
		return ""
	}
	return failure.Next
}
