package repo

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

// plainPins finds the tracked images in files of any shape. A file that cannot be read has none.
func (s *Scanner) plainPins(paths []string) []*Pin {
	const workers = 4
	found := make([][]*Pin, len(paths))
	_ = lists.Parallel(workers, workers, func(worker int) error {
		var buffer bytes.Buffer
		for i := worker; i < len(paths); i += workers {
			kind := formatOf(paths[i]).pins
			if kind == onlyMarks && s.Selection.Names(paths[i]) {
				kind = asText
			}
			if kind != unread && s.read(paths[i], &buffer) && s.mayHavePins(paths[i], buffer.Bytes(), kind) {
				found[i] = s.pinsIn(paths[i], bytes.Clone(buffer.Bytes()), kind)
			}
		}
		return nil
	})
	return slices.Concat(found...)
}

// read fills the buffer. It passes over links and huge files.
func (s *Scanner) read(name string, buffer *bytes.Buffer) bool {
	const largest = 2 << 20
	if info, err := fs.Lstat(s.fsys, name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return false
	}
	file, err := s.fsys.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(file, largest))
	return err == nil
}

// isReal is false where a folder above a file is a link.
func (s *Scanner) isReal(name string) bool {
	resolved, err := site.Resolve(s.fsys, name)
	return err == nil && resolved == name
}

// mayHavePins spares most files their parsing.
func (s *Scanner) mayHavePins(name string, data []byte, kind syntax) bool {
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	isMarked := has("imagebump:") || has("renovate:")
	mayName := kind != onlyMarks && (setsForOthers(name) || has("vllm") || has("sglang") || s.namesTracked(data))
	return (isMarked || mayName) && !has("\x00") && s.isReal(name)
}

func (s *Scanner) namesTracked(data []byte) bool {
	return slices.ContainsFunc(s.Products, func(p *engine.Product) bool { return bytes.Contains(data, []byte(ending(p))) })
}

// ending is what every spelling of a repository has.
func ending(p *engine.Product) string {
	if host, rest, _ := strings.Cut(p.Repository, "/"); strings.ContainsAny(host, ".:") {
		return rest
	}
	return p.Repository
}

func (s *Scanner) pinsIn(name string, data []byte, kind syntax) []*Pin {
	if kind == byShebang && !shell.IsScript(&site.File{Path: name, Data: data}) {
		kind = onlyMarks
	}
	if kind != onlyMarks && bytes.Count(data, []byte("\r")) > bytes.Count(data, []byte("\r\n")) {
		s.doubts.Store(name, name+" has a lone CR as a line end, so a pin in it can be missed; save it with LF or CRLF")
	}
	if kind != onlyMarks && s.mentions(data) > mostMentions {
		s.doubts.Store(name, name+" is passed over, since it names images more often than the limit of 5,000 times; split it, or add it to `exclude` in the config")
		return nil
	}
	if kind == asYAML || kind == asJSON && json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		found, err := s.parseAndFind(name, data)
		if err == nil {
			return pinsOf(s.Products, found)
		}
		// A file that only has an engine's name somewhere may be broken without our minding.
		if !isTemplateFile(name, data) && (s.namesTracked(data) || len(s.findInText(name, data, kind)) > 0) {
			s.doubts.Store(name, err.Error()+"; until then it is read as text, in which a pin can be missed")
		}
	}
	return pinsOf(s.Products, s.findInText(name, data, kind))
}

const mostMentions = 5000

func (s *Scanner) mentions(data []byte) int {
	count := max(bytes.Count(data, []byte("imagebump:")), bytes.Count(data, []byte("renovate:")), bytes.Count(data, []byte("vllm"))/20, bytes.Count(data, []byte("sglang"))/20)
	for _, p := range s.Products {
		count = max(count, bytes.Count(data, []byte(ending(p))))
	}
	return count
}

// isTemplateFile recognises one that is not meant to parse as it is.
func isTemplateFile(name string, data []byte) bool {
	return slices.Contains(templateEndings, strings.ToLower(path.Ext(name))) || slices.ContainsFunc([]string{"{{", "{%", "<%"}, func(mark string) bool {
		return bytes.Contains(data, []byte(mark))
	})
}

func (s *Scanner) parseAndFind(name string, data []byte) ([]finding, error) {
	file, err := yaml.Parse(name, data)
	if err != nil {
		return nil, err
	}
	defer file.DropDocuments()
	found := s.findInYAML(site.NewYAML(file))
	return found, file.Overrun()
}
