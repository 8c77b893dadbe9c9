package input

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// Text returns a file's content as UTF-8 with LF line ends and no byte order
// mark. It refuses a legacy encoding, where any reading would be a guess.
func Text(name string, data []byte) ([]byte, error) {
	if wide := wideEncoding(data); wide != nil {
		decoded, err := wide.NewDecoder().Bytes(data)
		if err != nil {
			return nil, &Error{File: name, Problem: "broken UTF-16 or UTF-32 text", Fix: "save it as UTF-8"}
		}
		data = decoded
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	if bytes.IndexByte(data, '\r') >= 0 {
		// Converting a CRLF file once more leaves CR CR LF.
		for _, ending := range []string{"\r\r\n", "\r\n", "\r"} {
			data = bytes.ReplaceAll(data, []byte(ending), []byte("\n"))
		}
	}
	if at := firstNonText(data); at >= 0 {
		return nil, &Error{
			File:    name,
			Line:    lineAt(data, at),
			Problem: "not UTF-8 or UTF-16 text",
			Fix:     "save it as UTF-8",
		}
	}
	return data, nil
}

// wideEncoding recognises UTF-16 and UTF-32 by their mark, and UTF-16 without
// one by the zero bytes beside its leading ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 2 {
		return nil
	}
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")), data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func firstNonText(data []byte) int {
	if utf8.Valid(data) {
		return bytes.IndexByte(data, 0)
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}
