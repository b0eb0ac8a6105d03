package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
)

// pathFlag is a flag that names a file or folder. It expands ~, which cmd and Windows PowerShell leave as it is.
type pathFlag string

func (p *pathFlag) String() string { return string(*p) }

func (p *pathFlag) Type() string { return "path" }

func (p *pathFlag) Set(value string) error {
	if value == "" {
		return errors.New("the path is empty")
	}
	expanded, err := config.ExpandHome(value)
	*p = pathFlag(expanded)
	return err
}

// outFile is the file of --out, or "". It takes the place of standard output, so that text need not pass through a console.
type outFile struct{ path pathFlag }

func (o *outFile) addFlag(command *cobra.Command, usage string) {
	command.Flags().VarP(&o.path, "out", "o", usage)
}

func (o *outFile) isSet() bool { return o.path != "" }

// check finds a file that cannot be written before any work is done. It changes nothing.
func (o *outFile) check() error {
	if !o.isSet() {
		return nil
	}
	path := string(o.path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, fs.ErrExist) {
		// Opening and closing a pipe would end it for its reader.
		if info, statErr := os.Stat(path); statErr == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return nil
		}
		if file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return errcode.Invalid("out", "--out cannot be written: %v", err)
}

// write replaces the file's content, as a shell's > does.
func (o *outFile) write(data []byte) error { return os.WriteFile(string(o.path), data, 0o600) }
