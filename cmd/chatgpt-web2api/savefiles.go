package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/turn"
)

// saveFolder is the folder of --save-files, or "".
type saveFolder struct{ path pathFlag }

func (f *saveFolder) addFlag(command *cobra.Command) {
	command.Flags().Var(&f.path, "save-files", "save the pictures and files that the answer made in this folder")
}

// prepare makes the folder, so that one that cannot be written is found before a prompt is sent.
func (f *saveFolder) prepare() error {
	if f.path == "" {
		return nil
	}
	var probe *os.File
	err := os.MkdirAll(string(f.path), 0o700)
	if err == nil {
		probe, err = os.CreateTemp(string(f.path), "probe")
	}
	if err != nil {
		return errcode.Invalid("save-files", "--save-files cannot be written: %v", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// save never replaces a file: if the name is taken by other content, it adds a number.
func (f *saveFolder) save(ctx context.Context, daemon *client.Client, file turn.File) (path string, _ error) {
	if file.Failed() {
		return "", errors.New(file.Error)
	}
	response, err := daemon.Open(ctx, http.MethodGet, "/v1/files/"+url.PathEscape(file.ID)+"/content", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	name := files.SafeFileName(file.Name)
	extension := filepath.Ext(name)
	path = filepath.Join(string(f.path), name)
	for number := 2; ; number++ {
		created, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = created.Write(data)
			if err = errors.Join(err, created.Close()); err != nil {
				err = errors.Join(err, os.Remove(path))
			}
		}
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, data) {
			return path, nil
		}
		path = filepath.Join(string(f.path), fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), number, extension))
	}
}

// saveFiles goes on after a failure, so that one lost file does not cost the others.
func (p *turnPrinter) saveFiles(daemon *client.Client, made []turn.File) (failure error) {
	for _, file := range made {
		if path, err := p.folder.save(p.command.Context(), daemon, file); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%s could not be saved: %w", file.Name, err))
		} else {
			p.say("saved: %s", path)
		}
	}
	if failure != nil {
		return &exitError{fmt.Errorf("%w\nDo not send the prompt again. Run: chatgpt-web2api turns show %s --save-files DIR", failure, p.operationID), exitUnanswered}
	}
	return nil
}
