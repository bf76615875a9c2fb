package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
)

// A tabled fact is one of any type, as the table needs it.
type tabled interface {
	stored(ctx context.Context, source Source, p Product, commit string) (format string, data []byte, err error)
}

var allFacts = []tabled{flagsFact, variablesFact, readersFact, namesFact, modelsFact, buildsFact, packagesFact, idleFact}

// MakeTable reads every release that a source has, and returns the table's files by name.
// origin says where a tag came from. A release that the table has already keeps its line.
func MakeTable(ctx context.Context, source Source, origin string) (map[string][]byte, error) {
	listed, _ := table.ReadFile("table/" + releasesFile) // It is embedded.
	files := map[string][]byte{releasesFile: []byte("repository\ttag\tcommit\ttaken from\n")}
	for _, repository := range []string{vllm, sglang} {
		p, _ := lists.Find(products, func(p Product) bool { return p.Upstream == repository })
		names, err := source.Tags(ctx, repository)
		if err != nil {
			return nil, err
		}
		final := lists.Where(lists.Map(names, tag.Parse), IsFinal)
		slices.SortFunc(final, tag.Tag.Compare)
		everHad := map[string]bool{}
		for _, release := range final {
			commit, err := source.Resolve(ctx, repository, release.Name)
			if err != nil {
				return nil, err
			}
			start := repository + "\t" + release.Name + "\t" + commit + "\t"
			line, _ := lists.Find(slices.Collect(strings.Lines(string(listed))), func(line string) bool { return strings.HasPrefix(line, start) })
			files[releasesFile] = append(files[releasesFile], cmp.Or(line, start+origin+"\n")...)
			for _, f := range allFacts {
				format, data, err := f.stored(ctx, source, p, commit)
				if err != nil {
					return nil, fmt.Errorf("%s %s: %w", repository, release.Name, err)
				}
				name := factFile(repository, format)
				files[name] = fmt.Appendf(files[name], "%s\t%s\n", commit, bytes.TrimSpace(data))
			}
			if accepts, err := NewLibrary(source, nil).Version(&p, release).Flags(ctx); err == nil {
				for _, name := range accepts.names {
					everHad[name] = true
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(everHad)) {
			files[flagsFile] = fmt.Appendf(files[flagsFile], "%s\t%s\n", p.Engine, name)
		}
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(1<<20))
	for name, data := range files {
		if path.Ext(name) == ".zst" && err == nil {
			files[name] = encoder.EncodeAll(data, nil)
		}
	}
	return files, err
}
