package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/batches"
	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
	"chatgpt-web2api/internal/view"
)

// outputKey is the metadata by which a batch is known to be writing to a file.
const outputKey = "output_path_digest"

// batchReply is what the commands read of a batch.
type batchReply struct {
	ID          string             `json:"id"`
	InputFileID string             `json:"input_file_id"`
	Metadata    map[string]string  `json:"metadata"`
	Progress    view.BatchProgress `json:"progress"`
	Warnings    []string           `json:"warnings"`
}

func (b *batchReply) ended() bool {
	status := batches.Status(b.Progress.Status)
	return status == batches.Completed || status == batches.Cancelled || status == batches.Expired
}

func batchPath(id string) string { return "/v1/batches/" + url.PathEscape(id) }

type batchOptions struct {
	out         outFile
	window      string
	retryFailed bool
}

func batchCommand() *cobra.Command {
	var o batchOptions
	command := withJSON(asClient(&cobra.Command{
		Use: "batch IN.jsonl --out OUT.jsonl", Short: "Send every prompt in a file, and write the answers as they come", Args: cobra.ExactArgs(1),
		Long: "Send every prompt in a file, and write the answers as they come.\n\n" +
			"Each line is {\"custom_id\": \"a\", \"prompt\": \"...\"}, where the id is optional, or a line of OpenAI's Batch API.\n" +
			"The daemon does the work, at the pace of batch_sends_per_hour, and goes on after Ctrl-C.\n" +
			"Run the same command again to pick up where you were. No prompt is sent twice.",
		Example: "  chatgpt-web2api batch questions.jsonl --out answers.jsonl\n  chatgpt-web2api batch questions.jsonl --out answers.jsonl --retry-failed",
	}, o.run))
	o.out.addFlag(command, "write one line for each result to this file (required)")
	command.Flags().StringVar(&o.window, "window", "30d", "how long the items may wait before they expire unsent, such as 24h or 7d")
	command.Flags().BoolVar(&o.retryFailed, "retry-failed", false, "queue again the items that failed and certainly were not sent")
	return command
}

func (o *batchOptions) run(command *cobra.Command, args []string, cfg config.Config) error {
	if !o.out.isSet() {
		return usageError(command, errcode.Invalid("out", "--out is required"))
	}
	input, err := readBatchInput(args[0])
	if err == nil {
		err = o.out.check()
	}
	if err != nil {
		return err
	}
	daemon, err := client.Connect(command.Context(), cfg)
	if err != nil {
		return err
	}
	id, err := o.findOrCreate(command, daemon, args[0], input)
	if err != nil {
		return err
	}
	f := batchFollower{command: command, config: cfg, daemon: daemon, id: id, out: string(o.out.path), line: newStatusLine(command.ErrOrStderr())}
	return f.run(o.retryFailed)
}

// findOrCreate returns the batch for these lines and this output file. There is only ever one.
func (o *batchOptions) findOrCreate(command *cobra.Command, daemon *client.Client, inPath string, input batchInput) (id string, _ error) {
	ctx := command.Context()
	outPath, err := filepath.Abs(string(o.out.path))
	if err != nil {
		return "", err
	}
	key := turn.Digest(string(input.lines), outPath)
	var b batchReply
	err = daemon.Call(ctx, http.MethodGet, batchPath(batches.IDFor(key)), nil, &b)
	switch {
	case err == nil && b.ended() && !o.retryFailed:
		command.PrintErrln("These prompts have been run for this output file, so nothing is sent again. For new answers, give another --out.")
		return b.ID, nil
	case !errcode.NotFound.Is(err):
		return b.ID, err
	}
	if info, err := os.Stat(outPath); err == nil && info.Size() > 0 {
		return "", errcode.Invalid("out", "%s is not empty, and does not hold the results of these lines; give another --out, or delete it", o.out.path)
	}
	fileID, err := daemon.UploadContent(ctx, filepath.Base(inPath), files.PurposeBatch, bytes.NewReader(input.lines))
	if err == nil {
		err = checkNoOtherBatch(ctx, daemon, fileID, turn.Digest(outPath))
	}
	if err != nil {
		return "", err
	}
	err = daemon.Call(ctx, http.MethodPost, "/v1/batches", object{
		"input_file_id": fileID, "endpoint": input.endpoint, "completion_window": o.window,
		"operation_id": key, "metadata": object{outputKey: turn.Digest(outPath)},
	}, &b)
	return b.ID, err
}

// checkNoOtherBatch keeps an edited file or a mistyped --out from sending the same prompts again.
func checkNoOtherBatch(ctx context.Context, daemon *client.Client, fileID, output string) error {
	var page listing[batchReply]
	if err := daemon.Call(ctx, http.MethodGet, "/v1/batches?limit=100", nil, &page); err != nil {
		return err
	}
	for _, other := range page.Data {
		if !other.ended() && (other.InputFileID == fileID || other.Metadata[outputKey] == output) {
			refusal := errcode.Invalid("", "the batch %s is still running, and has the same input or the same output file", other.ID)
			refusal.Next = "Follow it with the command that started it, or stop it with: chatgpt-web2api batches cancel " + other.ID
			return refusal
		}
	}
	return nil
}

func batchesCommand() *cobra.Command {
	command := withJSON(connected(&cobra.Command{Use: "batches", Short: "List recent batches, or cancel one", Args: cobra.NoArgs},
		func(command *cobra.Command, _ []string, daemon *client.Client) error {
			return printListing(command, daemon, "/v1/batches", "batches", []string{"BATCH", "CREATED", "STATUS", "ANSWERED", "FAILED", "FILE"},
				func(b batchReply) []string {
					p := b.Progress
					return []string{b.ID, localTime(p.Created), p.Status, fmt.Sprintf("%d of %d", p.Completed, p.Total), fmt.Sprint(p.Failed), p.Name}
				})
		}))
	command.AddCommand(connected(&cobra.Command{
		Use: "cancel ID", Short: "Cancel a batch's queued items; those that were sent get their answers", Args: cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(command *cobra.Command, args []string, daemon *client.Client) error {
		var b batchReply
		if err := daemon.Call(command.Context(), http.MethodPost, batchPath(args[0])+"/cancel", nil, &b); err != nil {
			return err
		}
		return printResult(command, b.Progress, fmt.Sprintf("%s is %s.\n", b.ID, b.Progress.Status))
	}))
	return command
}
