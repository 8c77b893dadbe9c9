package coverage

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// listedFile is what a coverage file says of one source file. A file may be listed more than once.
type listedFile struct {
	Name      string   // as it is written there
	Sources   []string // folders that Name may start from
	InPackage bool     // Name starts at a folder of packages, which is not given
	Lines     map[int]bool
}

// add records a line, given its number and how often it ran.
func (f *listedFile) add(number, count string) error {
	line, err := strconv.Atoi(number)
	times, countErr := strconv.ParseFloat(count, 64) // some tools write large counts with an exponent
	if err != nil || countErr != nil {
		return fmt.Errorf("%.20q and %.20q are not a line and a count", number, count)
	}
	if line > 0 {
		f.Lines[line] = f.Lines[line] || times != 0 // a counter that overflows is negative
	}
	return nil
}

// readListing reads LCOV, Cobertura or JaCoCo, whichever the content is. After an error, files may be missing.
func readListing(r io.Reader, visit func(listedFile)) error {
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	start, _ := text.Peek(text.Size()) // an error comes again with the next read
	switch {
	case !bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")):
		return readLCOV(text, visit)
	case bytes.Contains(start, []byte("<report")):
		return readJaCoCo(text, visit)
	}
	return readCobertura(text, visit)
}

// readLCOV calls visit for each record of an LCOV file.
func readLCOV(r io.Reader, visit func(listedFile)) error {
	const longestLine = 1 << 20
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longestLine)
	var open listedFile
	found := false
	for n := 1; lines.Scan(); n++ {
		key, value, _ := strings.Cut(strings.TrimSpace(lines.Text()), ":")
		switch isOpen := open.Lines != nil; {
		case key == "SF" && isOpen:
			return fmt.Errorf("line %d: the record before it has no end_of_record", n)
		case key == "SF":
			open = listedFile{Name: value, Lines: map[int]bool{}}
		case key == "DA" && isOpen:
			number, rest, _ := strings.Cut(value, ",")
			count, _, _ := strings.Cut(rest, ",")
			if err := open.add(number, count); err != nil {
				return fmt.Errorf("line %d: %w", n, err)
			}
		case key == "end_of_record" && isOpen:
			visit(open)
			open, found = listedFile{}, true
		}
	}
	switch {
	case lines.Err() != nil:
		return fmt.Errorf("reading LCOV: %w", lines.Err())
	case open.Lines != nil:
		return errors.New("it is cut off")
	case !found:
		return errors.New("it holds no record of LCOV, Cobertura or JaCoCo")
	}
	return nil
}

// readCobertura calls visit for each class of a Cobertura file.
func readCobertura(r io.Reader, visit func(listedFile)) error {
	var sources []string
	return eachElement(r, "coverage", func(d *xml.Decoder, element xml.StartElement) error {
		var e struct {
			Text  string `xml:",chardata"`
			File  string `xml:"filename,attr"`
			Lines []struct {
				Number string `xml:"number,attr"`
				Hits   string `xml:"hits,attr"`
			} `xml:"lines>line"`
		}
		kind := element.Name.Local
		if kind != "source" && kind != "class" {
			return nil
		}
		if err := d.DecodeElement(&e, &element); err != nil {
			return err
		}
		if kind == "source" {
			sources = append(sources, strings.TrimSpace(e.Text))
			return nil
		}
		file := listedFile{Name: e.File, Sources: sources, Lines: map[int]bool{}}
		for _, line := range e.Lines {
			if err := file.add(line.Number, line.Hits); err != nil {
				return err
			}
		}
		visit(file)
		return nil
	})
}

// readJaCoCo calls visit for each source file of JaCoCo's XML report.
func readJaCoCo(r io.Reader, visit func(listedFile)) error {
	return eachElement(r, "report", func(d *xml.Decoder, element xml.StartElement) error {
		var pkg struct {
			Name  string `xml:"name,attr"`
			Files []struct {
				Name  string `xml:"name,attr"`
				Lines []struct {
					Number  string `xml:"nr,attr"`
					Covered string `xml:"ci,attr"`
				} `xml:"line"`
			} `xml:"sourcefile"`
		}
		if element.Name.Local != "package" {
			return nil
		}
		if err := d.DecodeElement(&pkg, &element); err != nil {
			return err
		}
		for _, source := range pkg.Files {
			file := listedFile{Name: path.Join(pkg.Name, source.Name), InPackage: true, Lines: map[int]bool{}}
			for _, line := range source.Lines {
				if err := file.add(line.Number, line.Covered); err != nil {
					return err
				}
			}
			visit(file)
		}
		return nil
	})
}

// eachElement calls visit at the start of each element. The first must be called root.
func eachElement(r io.Reader, root string, visit func(*xml.Decoder, xml.StartElement) error) error {
	d := xml.NewDecoder(r)
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is UTF-8 by now
	for found := false; ; {
		token, err := d.Token()
		if element, ok := token.(xml.StartElement); ok {
			if !found && element.Name.Local != root {
				return fmt.Errorf("it is neither Cobertura nor JaCoCo: its root is <%.40s>", element.Name.Local)
			}
			found, err = true, visit(d, element)
		}
		switch {
		case errors.Is(err, io.EOF) && found:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it holds no element")
		case err != nil:
			line, _ := d.InputPos()
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}
