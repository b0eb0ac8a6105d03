package turn

// ClientHistory is what a stateless caller knows of its own chat. By it, a request
// that names no conversation finds the one that it continues.
type ClientHistory struct {
	// Thread is the caller's own name for the chat, if it has one.
	Thread string
	// Resends is set for a caller known to send its history with every
	// request, so that having none means a fresh start.
	Resends bool
	// Earlier and Latest identify each message up to the last answer, and
	// after it. Equal messages have equal strings.
	Earlier, Latest []string
	LastCalls       LastCalls
	// EarlierFiles keeps the files of Request.History and returns their ids.
	// It is called only when a new conversation needs them.
	EarlierFiles func() (ids []string, complete bool)
	// After names the turn whose answer the request follows.
	After string
	// Tools is typed unless the conversation has had it already.
	Tools string
	// Speaker is the label of Request.Message when that is not the user's.
	Speaker string
	// ResponseSpec is kept with the turn, for its transport to read back.
	ResponseSpec []byte

	Repairs string
}

// LastCalls describes the newest answer with tool calls in a ClientHistory. It
// tells apart chats that differ only in their calls' ids and arguments.
type LastCalls struct {
	// Mark is the start of the Digest of its turn's operation id, if the caller kept the calls' ids.
	Mark string
	// EndHistory is set when no other answer follows it.
	EndHistory bool
}

// HistoryState is a turn's part in a ClientHistory, and is stored with it.
type HistoryState struct {
	// ToolsDigest identifies the tools that the conversation knows by now.
	ToolsDigest string `json:"tools_digest,omitempty"`
	// Replayed is set when a new conversation was given the caller's history.
	Replayed bool `json:"replayed,omitempty"`
	// Repairs names the turn whose answer this one asks to have corrected.
	Repairs string `json:"repairs,omitempty"`
	// Dependent marks a repair or a tool's result, which no other chat could make sense of.
	Dependent bool `json:"dependent,omitempty"`
	// Rejected is set when the caller got an error in place of the answer.
	Rejected bool `json:"rejected,omitempty"`
	// Record is stored apart, once.
	Record *HistoryRecord `json:"-"`
}

// HistoryRecord is what a later request is matched against.
type HistoryRecord struct {
	OperationID, Thread string
	// Parent is the turn before this one in the caller's history.
	Parent string
	// Digests identifies the messages so far, and Answer identifies the
	// answer as the caller got it. Tail is the last two, once there is an answer.
	Digests, Answer []byte
	Tail            string
	// Resent says that the request carried a history.
	Resent       bool
	ResponseSpec []byte
}

// HistoryQuery selects records by one of OperationID, Tail with Thread, or Thread.
type HistoryQuery struct {
	OperationID, Thread, Tail string
	Limit                     int
}
