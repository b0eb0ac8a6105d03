package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
)

// decodeArguments refuses an argument that the tool does not have: a misspelt
// conversation_id would send the prompt to the wrong place.
func decodeArguments[In any](request protocol.CallToolRequest, checker *jsonschema.Resolved) (in In, err error) {
	arguments := map[string]any{}
	for name, value := range request.GetArguments() {
		// Models write null for an argument that they mean to leave out.
		if value != nil {
			arguments[name] = value
		}
	}
	if err := checkNames(arguments, checker.Schema()); err != nil {
		return in, err
	}
	if err := checker.Validate(arguments); err != nil {
		return in, errcode.Invalid("", "the arguments are not valid for this tool: %.400s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	encoded, err := json.Marshal(arguments)
	if err == nil {
		err = json.Unmarshal(encoded, &in)
	}
	if err != nil {
		return in, errcode.Invalid("", "the arguments are not valid for this tool: %v", err)
	}
	return in, nil
}

// otherNames lists what other tools call each of our arguments, without case and underscores.
var otherNames = map[string][]string{
	"message":          {"prompt", "text", "content", "question", "query", "input", "messages", "task"},
	"query":            {"q", "search", "text", "keyword", "keywords", "term", "title"},
	"operation_id":     {"id", "turn", "turnid", "requestid", "requestkey", "taskid", "idempotencykey", "key", "name"},
	"conversation_id":  {"id", "chat", "chatid", "threadid", "sessionid", "url", "title"},
	"new_conversation": {"new", "newchat"},
	"reasoning_effort": {"thinking"},
	"files":            {"attachments", "paths", "path", "folder", "glob", "filepaths"},
	"base_dir":         {"cwd", "root", "dir", "directory", "workdir"},
	"out_file":         {"output", "outputfile", "outputpath", "path", "file", "saveto"},
	"max_inline_bytes": {"maxbytes", "maxtokens"},
	"timeout_seconds":  {"wait", "timeoutms"},
	"system_prompt":    {"instructions"},
	"requestKey":       {"operationid"},
}

func checkNames(arguments map[string]any, schema *jsonschema.Schema) error {
	for _, given := range slices.Sorted(maps.Keys(arguments)) {
		if schema.Properties[given] != nil {
			continue
		}
		names := slices.Sorted(maps.Keys(schema.Properties))
		if meant := meantNames(given, names); len(meant) > 0 {
			return errcode.Invalid(given, "this tool has no argument %.80q; use %s", given, strings.Join(meant, " or "))
		} else if len(names) == 0 {
			return errcode.Invalid(given, "this tool takes no arguments; got %.80q", given)
		}
		return errcode.Invalid(given, "this tool has no argument %.80q; its arguments are %s", given, strings.Join(names, ", "))
	}
	return nil
}

// meantNames returns the likeliest of the names: by spelling, else by meaning, else by a part.
func meantNames(given string, names []string) []string {
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)) }
	given = plain(given)
	for _, resembles := range []func(name string) bool{
		func(name string) bool { return strings.TrimSuffix(plain(name), "s") == strings.TrimSuffix(given, "s") },
		func(name string) bool { return slices.Contains(otherNames[name], given) },
		func(name string) bool { return len(given) > 2 && strings.Contains(plain(name), given) },
	} {
		if meant := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !resembles(name) }); len(meant) > 0 {
			return meant
		}
	}
	return nil
}

// withHint says which argument to use, if a refused id is another kind of name.
func (c *call) withHint(err error, request protocol.CallToolRequest) error {
	failure := errcode.From(err)
	conversation, operation := request.GetString("conversation_id", ""), request.GetString("operation_id", "")
	switch {
	case failure.Code == errcode.NotFound && failure.OperationID == "" && conversation == "" && chatgpt.IsUUID(operation) && request.Params.Name == "wait_reply":
		failure.Next = "If that is a conversation's id, give it as conversation_id."
	case failure.Code != errcode.InvalidRequest || failure.Param != "conversation_id" || conversation == "" || chatgpt.IsUUID(conversation):
		return err
	case c.isTurn(conversation):
		failure.Next = "That is an operation_id. Give it as that to wait_reply, whose result has the conversation_id."
	case strings.Contains(conversation, "/c/"):
		failure.Next = "Give only the id after /c/."
	case request.Params.Name == "get_conversation":
		failure.Next = "If that is a title, give it as title."
	default:
		failure.Next = "If that is a title, call get_conversation with it as title, and use the id that it returns."
	}
	return failure
}

func (c *call) isTurn(operationID string) bool {
	_, err := c.server.core.Turns.Get(operationID)
	return err == nil
}
