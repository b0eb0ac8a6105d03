package errcode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/rs/zerolog"
)

func TestAnErrorThatDoesNotKnowSaysUnknown(t *testing.T) {
	for _, err := range []error{io.ErrUnexpectedEOF, context.Canceled, context.DeadlineExceeded, Internal.Errorf("a bug"), FromPanic(zerolog.Nop(), "a bug")} {
		if got := From(fmt.Errorf("a step: %w", err)); got.Sent != SentUnknown {
			t.Errorf("%v: got %+v", err, got)
		}
	}
	if got := From(Invalid("message", "it is empty")); got.Sent != SentNo {
		t.Errorf("a bad request says sent: %s", got.Sent)
	}
}

func TestAnErrorKeepsItsCause(t *testing.T) {
	for _, err := range []error{From(io.EOF), From(SiteError.Errorf("a step: %w", io.EOF))} {
		if !errors.Is(err, io.EOF) {
			t.Errorf("%v does not wrap its cause", err)
		}
	}
}
