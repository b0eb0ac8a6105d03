package files

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

const (
	sniffLength = 512
	// The site's published limits.
	maxFileBytes        = 512 << 20
	maxSpreadsheetBytes = 50 << 20
	maxImageBytes       = 20 << 20

	maxNameBytes      = 120
	maxExtensionBytes = 16
	unknownType       = "application/octet-stream"
)

// commonTypes do not depend on the machine's own table, which may be absent.
// The first extension of a type is the one given to a file that has none.
var commonTypes = [][2]string{
	{".png", "image/png"}, {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"}, {".gif", "image/gif"}, {".webp", "image/webp"},
	{".txt", "text/plain"}, {".md", "text/markdown"}, {".csv", "text/csv"}, {".tsv", "text/tab-separated-values"},
	{".html", "text/html"}, {".json", "application/json"}, {".pdf", "application/pdf"}, {".zip", "application/zip"},
	{".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
}

var (
	spreadsheetExtensions = []string{".csv", ".tsv", ".xls", ".xlsx"}
	programMagic          = []string{"\x7fELF", "MZ\x90\x00", "\xcf\xfa\xed\xfe"}
	windowsDevice         = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)
)

// describeFile decides a file's name and type. For a picture, the bytes override the declared type.
func describeFile(name, claimed string, head []byte) turn.File {
	file := turn.File{Name: SafeFileName(name)}
	extension := strings.ToLower(path.Ext(file.Name))
	sniffed := bareType(http.DetectContentType(head))
	if claimed = bareType(claimed); claimed == unknownType {
		claimed = ""
	}
	byName := ""
	if at := slices.IndexFunc(commonTypes, func(known [2]string) bool { return known[0] == extension }); at >= 0 {
		byName = commonTypes[at][1]
	}
	file.Type = cmp.Or(byName, claimed, sniffed)
	if slices.Contains(turn.PictureTypes, sniffed) && (extension == "" || file.IsPicture()) {
		file.Type = sniffed
	}
	// The browser tells the site a file's type from its extension alone.
	if at := slices.IndexFunc(commonTypes, func(known [2]string) bool { return known[1] == file.Type }); at >= 0 && extension == "" {
		file.Name += commonTypes[at][0]
	}
	return file
}

func bareType(mediaType string) string {
	bare, _, err := mime.ParseMediaType(mediaType)
	if err != nil {
		return ""
	}
	return bare
}

// SafeFileName gives a name that is one plain, visible entry of a folder on every system.
func SafeFileName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Trim(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name), ". ")
	if len(name) > maxNameBytes {
		extension := path.Ext(name)
		if len(extension) > maxExtensionBytes {
			extension = ""
		}
		name = strings.TrimRight(strings.ToValidUTF8(name[:maxNameBytes-len(extension)], ""), ". ") + extension
	}
	if windowsDevice.MatchString(name) {
		name = "_" + name
	}
	return cmp.Or(name, "file")
}

func checkUploadType(file turn.File, head []byte) error {
	switch {
	case len(head) == 0:
		return errcode.Invalid("files", "the file %q is empty", file.Name)
	case file.IsPicture() && !slices.Contains(turn.PictureTypes, http.DetectContentType(head)):
		return errcode.Invalid("files", "the file %q is said to be %s, but its bytes are not a PNG, JPEG, GIF or WebP picture", file.Name, file.Type)
	case slices.ContainsFunc(programMagic, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }):
		return errcode.Invalid("files", "the file %q is a compiled program, which is not a type that the site reads", file.Name)
	}
	return nil
}

func uploadLimit(file turn.File) int64 {
	switch {
	case strings.HasPrefix(file.Type, "image/"):
		return maxImageBytes
	case slices.Contains(spreadsheetExtensions, strings.ToLower(path.Ext(file.Name))):
		return maxSpreadsheetBytes
	}
	return maxFileBytes
}
