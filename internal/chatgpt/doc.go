// Package chatgpt decodes what chatgpt.com sends: answer streams, saved conversations and the
// other JSON replies. It does no I/O, starts no goroutine and reads no clock. docs/site.md
// describes the formats.
//
// Its comments use these words. A route is a way for an answer to arrive: the send's response,
// the WebSocket, a resumed stream or the saved conversation. A hand-off is the event that
// moves an answer from one route to another. A topic is one channel on the WebSocket. A banner
// is the event that starts a stream and names its encoding. A marker is a citation or other
// reference, written in the text with private-use characters.
package chatgpt
