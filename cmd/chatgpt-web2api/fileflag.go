package main

import (
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"chatgpt-web2api/internal/config"
)

// fileFlag is --file. A shell turns --file *.go into one value and many arguments, so the flag notes where it stood among them.
type fileFlag struct {
	values []string
	// marks has an entry for every flag that was given, in order.
	marks []flagMark
}

type flagMark struct {
	// arguments counts those before the flag.
	arguments int
	// file is the value, if the flag is --file.
	file *string
}

// markedValue tells when a flag is given.
type markedValue struct {
	pflag.Value
	given func(value string)
}

func (v markedValue) Set(value string) error {
	v.given(value)
	return v.Value.Set(value)
}

// addFlag must come after the command's other flags.
func (f *fileFlag) addFlag(command *cobra.Command) {
	command.Flags().StringArrayVarP(&f.values, "file", "f", nil, "send this file, folder or glob; a `path` that starts with ! excludes; may be repeated")
	mark := func(flag *pflag.Flag) {
		if _, isList := flag.Value.(pflag.SliceValue); isList {
			// The help would otherwise show [] as a default.
			flag.DefValue = ""
		}
		flag.Value = markedValue{flag.Value, func(value string) {
			mark := flagMark{arguments: command.Flags().NArg()}
			if flag.Name == "file" {
				mark.file = &value
			}
			f.marks = append(f.marks, mark)
		}}
	}
	command.Flags().VisitAll(mark)
	command.PersistentFlags().VisitAll(mark)
}

// split divides the arguments into files and the prompt's words. Files are those that directly follow a --file value.
func (f *fileFlag) split(command *cobra.Command, args []string) (patterns, words []string) {
	at := 0
	for i, mark := range f.marks {
		if mark.file == nil {
			continue
		}
		end := len(args)
		if i+1 < len(f.marks) {
			end = f.marks[i+1].arguments
		} else if dash := command.ArgsLenAtDash(); dash >= 0 {
			end = dash
		}
		patterns, words = append(patterns, *mark.file), append(words, args[at:mark.arguments]...)
		for at = mark.arguments; at < end && namesFiles(args[at]); at++ {
			patterns = append(patterns, args[at])
		}
	}
	return patterns, append(words, args[at:]...)
}

// namesFiles is true for a path that exists, and for a word that is plainly a pattern, which a Windows shell leaves unexpanded.
func namesFiles(arg string) bool {
	path, err := config.ExpandHome(arg)
	if err != nil || arg == "-" {
		return false
	}
	if _, err := os.Lstat(path); err == nil {
		return true
	}
	isGlob := strings.Contains(arg, "*.") || strings.Contains(arg, "/*") || strings.Contains(arg, `\*`)
	isExclusion := len(arg) > 1 && arg[0] == '!' && arg[1] != '!'
	return (isGlob || isExclusion) && !strings.ContainsFunc(arg, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.IsPunct(r) })
}
