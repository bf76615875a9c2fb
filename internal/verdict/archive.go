package verdict

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
)

// The limits on one sweep's results.
const (
	LargestArchive = 16 << 20
	MostArchives   = 500
	mostBytes      = 32 << 20 // Unpacked, of all archives together.
	largestRow     = 1 << 20
	mostRows       = 20_000
)

// A RowReader gathers the rows of one sweep's artifacts.
type RowReader struct {
	Rows     []Row
	unpacked int64
}

var errTooLarge = errors.New("it passes the limit of 32 MiB unpacked, 1 MiB a row or 20,000 rows")

// Add reads the JSON files of an artifact. The problem is zero if all went well.
func (r *RowReader) Add(name string, archive []byte) Problem {
	switch err := r.addArchive(archive); {
	case err == nil:
		return Problem{}
	case errors.Is(err, errTooLarge):
		return Problem{Code: TooLarge, Detail: word(name) + ": " + err.Error()}
	}
	return Problem{Code: Damaged, Detail: word(name)}
}

func (r *RowReader) addArchive(archive []byte) error {
	if isJSON(archive) { // An artifact of one file need not be zipped.
		if r.unpacked += int64(len(archive)); r.unpacked > mostBytes {
			return errTooLarge
		}
		return r.addJSON(archive)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	for _, file := range files.File {
		if path.Ext(file.Name) != ".json" {
			continue
		}
		// The zip package fails a file that is longer than it declares.
		if file.UncompressedSize64 > uint64(mostBytes-r.unpacked) {
			return errTooLarge
		}
		content, err := file.Open()
		if err != nil {
			return err
		}
		data, err := io.ReadAll(content)
		r.unpacked += int64(len(data))
		if err := cmp.Or(err, content.Close(), r.addJSON(data)); err != nil {
			return err
		}
	}
	return nil
}

func isJSON(data []byte) bool {
	data = bytes.TrimLeft(data, "\ufeff \t\r\n")
	return bytes.HasPrefix(data, []byte("[")) || bytes.HasPrefix(data, []byte("{"))
}

// Python writes these, and JSON has no such numbers.
var notANumber = regexp.MustCompile(`(":\s*)(NaN|-?Infinity)`)

// addJSON reads one row, or an array of them.
func (r *RowReader) addJSON(data []byte) error {
	if bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")) {
		data = notANumber.ReplaceAll(data, []byte("${1}null"))
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if !bytes.HasPrefix(data, []byte("[")) {
		return r.addRow(data)
	}
	if !json.Valid(data) {
		return errors.New("it is no JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var row json.RawMessage
		if err = decoder.Decode(&row); err == nil {
			err = r.addRow(row)
		}
	}
	return err
}

func (r *RowReader) addRow(data []byte) error {
	if len(data) > largestRow || len(r.Rows) == mostRows {
		return errTooLarge
	}
	var f fields
	err := json.Unmarshal(data, &f)
	r.Rows = append(r.Rows, f.row())
	return err
}
