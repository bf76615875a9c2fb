package launch

import (
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Word is one of a command, after expansion.
type Word struct {
	Text
	IsLoose bool // It is an expansion outside quotes whose value is not known, and may be several words.
}

// A Config is a file of flags without their dashes.
type Config struct {
	Settings  []ConfigSetting
	IsMapping bool
}

// A ConfigSetting is one key of such a file.
type ConfigSetting struct {
	Key    Text
	Shape  engine.Shape
	Values []Text
}

// Flag spells the key as a flag, whose site is the key's up to its first dot.
func (s ConfigSetting) Flag() Text {
	name, key, isDotted := s.Key.Cut(".")
	flag := NewText("--"+strings.ReplaceAll(strings.TrimLeft(name.Value, "-"), "_", "-"), func(int, string) site.Site { return name.Site() })
	if isDotted {
		flag = Join(".", flag, key)
	}
	if s.Key.IsConditional() {
		return flag.Sometimes()
	}
	return flag
}

// Parts returns the words, and then the keys and values of the config file. An [engine.Word] names its origin by its place among them.
func (l *Launch) Parts() []Text {
	parts := lists.Map(l.Words, func(w Word) Text { return w.Text })
	if l.Config != nil {
		for _, s := range l.Config.Settings {
			parts = append(append(parts, s.Key), s.Values...)
		}
	}
	return parts
}

// AsCommand returns the launch as an engine's parser takes it.
func (l *Launch) AsCommand(entry engine.Entry) engine.Command {
	origin := -1
	next := func(t Text) engine.Word {
		origin++
		return engine.Word{Text: t.Value, Options: t.Options(), Origin: origin}
	}
	c := engine.Command{Entry: entry, Words: lists.Map(l.Words, func(w Word) engine.Word { return next(w.Text) })}
	if l.Config != nil {
		c.Config = &engine.Config{IsMapping: l.Config.IsMapping}
		for _, s := range l.Config.Settings {
			key := next(s.Key)
			c.Config.Settings = append(c.Config.Settings, engine.Setting{Key: key, Shape: s.Shape, Values: lists.Map(s.Values, next)})
		}
	}
	return c
}

// FlagAt returns the flag whose name begins a part.
func (l *Launch) FlagAt(origin int) (Flag, bool) {
	return lists.Find(l.Flags, func(f Flag) bool { return f.origin == origin })
}
