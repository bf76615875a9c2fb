package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// A Fix renames or drops one flag, one key of its JSON, or one variable.
type Fix struct {
	Site   site.Site // Of the name.
	From   string    // With its dashes.
	Key    string    // Of the flag's JSON, if that is at fault.
	Stays  bool      // The flag stays, with its other keys.
	To     string    // Empty for a drop.
	Values int       // How many words after the name go with it.

	Why      DropReason
	Proof    string // The version whose source shows that.
	Opposite string // The switch that would be needed to do otherwise, for [Restated].
}

// A DropReason is why something can go.
type DropReason int

// The reasons.
const (
	Asked     DropReason = iota // It did something, and a person has said to drop it.
	Unread                      // The engine read it nowhere, or only to warn.
	AtDefault                   // Its value was the default.
	Restated                    // The target does that anyway.
)

// Setting names what the fix is about.
func (f Fix) Setting() string { return strings.TrimSuffix(f.From+"."+f.Key, ".") }

// IsVariable is false for a flag.
func (f Fix) IsVariable() bool { return !strings.HasPrefix(f.From, "-") }

// A mending is what can be done about a fault.
type mending struct {
	rename, advice string
	fix            *Fix // Nil unless it changes nothing of what the launch means.
	offer          *Fix // A drop that does change it.
}

func (f Fault) mendingOn(ctx context.Context, pinned, version engine.Version) (m mending) {
	switch {
	case f.Rule == reason.FlagDeprecated:
		m = f.mendingOfDeprecated(ctx, version)
	case f.Rule == reason.FlagRejected && launch.IsEngines(f.Subject):
		m = f.mendingOfVariable(ctx, pinned)
	case f.Rule == reason.FlagCaptured && !pinned.IsApproximate():
		m = f.mendingOfLost(ctx, []engine.Version{pinned}, version, "")
	case f.refused != nil && (f.refused.Kind == engine.NoSuchFlag || f.refused.Kind == engine.Ambiguous || f.refused.Kind == engine.NoSuchKey):
		var witnesses []engine.Version
		if f.isTakenBy(ctx, pinned) || f.refused.Kind == engine.NoSuchKey && pinned.Revision() != version.Revision() {
			witnesses = append(witnesses, pinned)
		}
		if f.history.taker != nil {
			witnesses = append(witnesses, *f.history.taker)
		}
		m = f.mendingOfLost(ctx, witnesses, version, f.refused.Key)
	}

	if m.rename != "" && !m.fix.isRightFor(ctx, f.launch, version) {
		m.advice, m.rename = "its new name is "+m.rename+", but that alone would not mend it", ""
	}
	launches := append([]*launch.Launch{f.launch}, f.others...)
	if m.fix != nil && !m.fix.Suits(ctx, launches, version) {
		m.fix = nil
	}
	if m.offer != nil && !m.offer.Suits(ctx, launches, version) {
		m.offer = nil
	}
	return m
}

// flagAt returns the use of a flag whose name stands at a site.
func (p parsed) flagAt(at site.Site) (engine.Use, bool) {
	return lists.Find(p.Uses, func(u engine.Use) bool { return p.siteOf(u.Name) == at })
}

// dropOf takes a flag out, with its values.
func dropOf(use engine.Use, at site.Site, key string) *Fix {
	values := lists.Where(use.Values, func(value engine.Word) bool { return value.Origin != use.Name.Origin })
	stays := key != "" && slices.ContainsFunc(use.Members, func(m engine.Member) bool {
		return !strings.HasPrefix(m.Key+".", key+".") && !strings.HasPrefix(key, m.Key+".")
	})
	return &Fix{Site: at, From: use.Name.Text, Key: key, Stays: stays, Values: len(values)}
}

func (f Fault) mendingOfDeprecated(ctx context.Context, version engine.Version) mending {
	read, _ := parse(ctx, version, f.launch) // The rule has read it.
	use, _ := read.flagAt(f.Site)
	switch {
	case use.Flag == nil:
	case use.Flag.IsAlias && read.accepts.Has(use.Flag.Successor):
		return mending{rename: use.Flag.Successor, fix: &Fix{Site: f.Site, From: f.Subject, To: use.Flag.Successor}}
	case isIdle(ctx, version, use.Flag, ""):
		drop := dropOf(use, f.Site, "")
		drop.Why, drop.Proof = Unread, version.Revision()
		return mending{fix: drop, advice: "remove it, since it does nothing"}
	}
	return mending{}
}

// mendingOfLost goes by the versions that took a flag. The first is the one on which the launch has run, as far as we know.
func (f Fault) mendingOfLost(ctx context.Context, witnesses []engine.Version, version engine.Version, key string) (m mending) {
	target, _ := version.Flags(ctx) // The rule has read them.
	for _, witness := range slices.Backward(witnesses) {
		read, err := parse(ctx, witness, f.launch)
		use, isUsed := read.flagAt(f.Site)
		if err != nil || !isUsed {
			continue
		}
		m.offer = dropOf(use, f.Site, key)
		m.offer.Proof = witness.Revision()
		m.offer.Why, m.offer.Opposite = whyNeedless(ctx, witness, read, use, key, target)
		if name := read.accepts.Replacement(target, use.Name.Text); key == "" && name != "" && strings.HasPrefix(f.Subject, "--") {
			m.rename = cmp.Or(m.rename, name)
		}
		if target.Has(use.Flag.Successor) {
			m.advice = "upstream names " + use.Flag.Successor + " as its successor"
		}
	}
	switch {
	case m.rename != "":
		m.advice, m.fix = "rename it to "+m.rename, &Fix{Site: f.Site, From: f.Subject, To: m.rename}
	case m.offer != nil && m.offer.Why != Asked:
		m.advice, m.fix, m.offer = "remove it, since "+text.Bare(m.offer.Reason()), m.offer, nil
	}
	return m
}

// whyNeedless returns [Asked] for a flag that did something.
func whyNeedless(ctx context.Context, witness engine.Version, read parsed, use engine.Use, key string, target *engine.Accepts) (why DropReason, opposite string) {
	flag := use.Flag
	isIgnored := slices.ContainsFunc(read.faultsAt(use.Name.Origin), func(f engine.Fault) bool { return f.Kind == engine.IgnoredKey && f.Key == key })
	// An earlier use of the same field would come to light.
	isAlone := len(lists.Where(read.Uses, func(u engine.Use) bool { return u.Flag.FieldName() == flag.FieldName() })) == 1
	switch opposite = target.Opposite(flag.Name()); {
	case isIgnored || isIdle(ctx, witness, flag, key):
		return Unread, ""
	case key != "" || !isAlone:
	case len(use.Values) == 1 && flag.Default != "" && use.Values[0].Text == flag.Default && !flag.HasAction && flag.Successor == "":
		return AtDefault, ""
	case flag.IsSwitch() && opposite != "" && !read.launch.Passes(opposite):
		return Restated, opposite
	}
	return Asked, ""
}

// isIdle reads a version's whole source only where the flag's own declaration does not tell.
func isIdle(ctx context.Context, v engine.Version, flag *engine.Flag, key string) bool {
	switch {
	case !v.IsUnchanged() || v.IsApproximate():
		return false
	case key == "" && (flag.OnlyWarns || !flag.OnlyStores()):
		return flag.OnlyWarns
	}
	idle, err := v.Idle(ctx)
	return err == nil && slices.Contains(idle.Settings, strings.TrimSuffix(flag.Name()+"."+key, "."))
}

func (f Fault) mendingOfVariable(ctx context.Context, pinned engine.Version) mending {
	drop := &Fix{Site: f.Site, From: f.Subject, Proof: pinned.Revision()}
	if isUnreadBy(ctx, pinned, f.Subject) {
		drop.Why = Unread
		return mending{fix: drop}
	}
	return mending{offer: drop}
}

func isUnreadBy(ctx context.Context, v engine.Version, variable string) bool {
	declared, _ := v.Variables(ctx) // Early versions have no list.
	readers, err := v.Readers(ctx)
	return err == nil && len(readers.Paths) > 0 && v.IsUnchanged() && !readers.Reads(variable, declared)
}

// Reason says why a drop changes nothing, or that it does.
func (f Fix) Reason() text.Phrase {
	switch f.Why {
	case Unread:
		return text.DidNothing(f.Proof)
	case AtDefault:
		return text.WasDefault(f.Proof)
	case Restated:
		return text.IsDefaultNow(f.Opposite)
	}
	return text.DidSomething(f.Proof)
}

// Suits reports whether some launches would be no worse on a version after the fix, and would mean what they meant.
// A launch that does not have the fix's bytes is not changed.
func (f Fix) Suits(ctx context.Context, launches []*launch.Launch, version engine.Version) bool {
	return !slices.ContainsFunc(launches, func(l *launch.Launch) bool {
		isShared := slices.ContainsFunc(l.Flags, func(flag launch.Flag) bool { return flag.Overlaps(f.Site) && flag.Shared })
		return f.Reaches(l) && (isShared || l.IsNetted || !f.Site.IsWord() || version.IsApproximate() || !f.isRightFor(ctx, l, version))
	})
}

// Reaches reports whether a launch has the bytes that the fix changes.
func (f Fix) Reaches(l *launch.Launch) bool {
	return slices.ContainsFunc(l.Flags, func(flag launch.Flag) bool { return flag.Overlaps(f.Site) }) ||
		slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return v.Overlaps(f.Site) })
}

func (f Fix) isRightFor(ctx context.Context, l *launch.Launch, version engine.Version) bool {
	if f.IsVariable() {
		variable, _ := lists.Find(l.Variables, func(v launch.Variable) bool { return v.Overlaps(f.Site) })
		declared, err := version.Variables(ctx)
		isRefused := err == nil && declared.Refuses(variable.Name, variable.Value) != ""
		return !isUsedBy(l, variable) && (isRefused || isUnreadBy(ctx, version, f.From))
	}
	before, err := parse(ctx, version, l)
	if err != nil || l.Engine != version.Product.Engine {
		return false
	}
	after := before.with(func(c engine.Command) engine.Command { return f.Applied(l, c) })
	old, wasTaken := before.flagAt(f.Site)
	wasTaken = wasTaken && before.accepts.Has(strings.ReplaceAll(f.From, "_", "-")) && len(before.faultsAt(old.Name.Origin)) == 0
	if f.To == "" {
		why := Unread
		if wasTaken {
			why, _ = whyNeedless(ctx, version, before, old, f.Key, &engine.Accepts{})
		}
		return why != Asked && after.isNoWorseThan(before)
	}
	renamed, isTaken := after.flagAt(f.Site)
	isSame := !wasTaken || isTaken && (old.Flag == renamed.Flag || old.Flag.IsAlias && old.Flag.Successor == f.To)
	return isTaken && isSame && after.accepts.Has(f.To) && len(after.faultsAt(renamed.Name.Origin)) == 0 && !l.Passes(f.To) && after.isNoWorseThan(before)
}

// Applied returns a launch's command as it is after the fix.
func (f Fix) Applied(l *launch.Launch, c engine.Command) engine.Command {
	isMeant := func(word engine.Word) bool {
		flag, isFlag := l.FlagAt(word.Origin)
		return isFlag && flag.Overlaps(f.Site)
	}
	var words []engine.Word
	for i := 0; i < len(c.Words); i++ {
		switch word := c.Words[i]; {
		case !isMeant(word):
			words = append(words, word)
		case f.To != "":
			word.Text = f.To + word.Text[strings.IndexAny(word.Text+"=", "=."):]
			words = append(words, word)
		case f.Stays:
			words = append(words, word) // To lose a key of its JSON can only take a fault away.
		default:
			i += f.Values
		}
	}
	if c.Words = words; c.Config == nil {
		return c
	}
	config := engine.Config{IsMapping: c.Config.IsMapping}
	for _, s := range c.Config.Settings {
		if isMeant(s.Key) && f.To != "" {
			s.Key.Text = strings.TrimPrefix(f.To, "--") + s.Key.Text[strings.IndexByte(s.Key.Text+".", '.'):]
		}
		if !isMeant(s.Key) || f.To != "" || f.Stays {
			config.Settings = append(config.Settings, s)
		}
	}
	c.Config = &config
	return c
}
