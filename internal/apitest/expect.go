package apitest

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

// timeout limits every wait. It is long because a busy machine is not a fault.
const timeout = 60 * time.Second

// repoRoot is the checkout, as seen from a test in internal/NAME.
var repoRoot = must(filepath.Abs("../.."))

// bounded is a context for one wait.
func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	t.Cleanup(cancel)
	return ctx
}

// eventually waits for a condition that sends no signal.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %.600v, want %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
