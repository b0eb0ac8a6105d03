// Package chatgpt decodes what chatgpt.com sends: the answer stream on all its
// routes, saved conversations and the other JSON replies. It does no I/O, starts
// no goroutine and reads no clock. docs/site.md describes the formats.
package chatgpt
