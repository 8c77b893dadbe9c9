package testreport

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// xmlReader walks an XML report one element at a time.
type xmlReader struct {
	decoder    *xml.Decoder
	nonePassed bool // node's own tally, in a comment, says so
}

func newXMLReader(r io.Reader) xmlReader {
	// Runners copy control characters from a test's output, though XML forbids them.
	decoder := xml.NewDecoder(transform.NewReader(r, runes.Map(withoutControl)))
	// Whatever encoding it declares, the text is UTF-8 by now, with U+FFFD for what was not.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return xmlReader{decoder: decoder}
}

func withoutControl(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return '\uFFFD'
	}
	return r
}

// roots calls visit for each outermost element. There must be one, and each must have one of the names.
func (x *xmlReader) roots(format string, names []string, visit func(xml.StartElement) error) error {
	for found := false; ; {
		token, err := x.decoder.Token()
		if root, ok := token.(xml.StartElement); ok {
			if !slices.Contains(names, root.Name.Local) {
				return fmt.Errorf("it is not %s: its root is <%s>", format, FirstLine(root.Name.Local))
			}
			found, err = true, visit(root)
		}
		syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
		switch {
		case isSyntax:
			return fmt.Errorf("it is cut off or is not XML (line %d: %s)", syntax.Line, syntax.Msg)
		case errors.Is(err, io.EOF) && found:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it is not " + format)
		case err != nil:
			return err
		}
	}
}

// children calls visit for each element within the present one. visit must read that element to its end.
func (x *xmlReader) children(visit func(xml.StartElement) error) error {
	for {
		token, err := x.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := visit(token); err != nil {
				return err
			}
		case xml.Comment:
			x.nonePassed = x.nonePassed || string(token) == " pass 0 "
		case xml.EndElement:
			return nil
		}
	}
}

// readText returns the text within the present element.
func (x *xmlReader) readText() (string, error) {
	var text excerpt
	err := x.addText(&text)
	return text.String(), err
}

func (x *xmlReader) addText(text *excerpt) error {
	for depth := 1; depth > 0; {
		token, err := x.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.add(token)
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
