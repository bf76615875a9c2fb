// Maketable writes the built-in table of facts. Run it in the module's root:
//
//	go run ./internal/engine/maketable [-source URL-or-folder] [-origin text]
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/engine/upstream"
)

func main() {
	source := flag.String("source", upstream.DefaultURL, "where the engines' repositories lie")
	origin := flag.String("origin", "upstream", "what releases.tsv says of where a new tag came from")
	cache := flag.String("cache", "", "a folder that keeps what has been read")
	flag.Parse()
	if err := write("internal/engine/table", *source, *origin, *cache); err != nil {
		log.Fatal(err)
	}
}

func write(folder, source, origin, cache string) error {
	reader, err := upstream.New(source, cache, clock.OrSystem(nil))
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.SignIn(upstream.DefaultURL, os.Getenv("GITHUB_TOKEN"))
	files, err := engine.MakeTable(context.Background(), reader, origin)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
