// Package e2e tests the product as its users meet it: the built commands as
// real processes, real Chromium, real SQLite and real clients, against the
// simulated site. It has no code but its tests.
package e2e
