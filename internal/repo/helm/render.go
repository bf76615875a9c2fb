package helm

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A rendering is that of one chart with one set of values.
type rendering struct {
	*Reader
	marks
	templates   *template.Template
	context     map[string]any // What templates know as $.
	steps       int
	depth       int
	asksCluster bool // The last template has called lookup.
}

// A release is one chart with its values, and where its templates may have helpers.
type release struct {
	chart, top string
	values     *tree.Node
}

func (r *Reader) newRendering(of release, isMarked bool) (g *rendering, wanted []*site.File, gaps []launch.Gap) {
	g = &rendering{Reader: r, marks: marks{isOff: !isMarked}}
	g.templates = template.New("").Option("missingkey=zero").Funcs(library()).Funcs(template.FuncMap{"include": g.include, "tpl": g.tpl, "lookup": g.lookup})
	g.context = g.contextOf(of.chart, of.values)
	for _, file := range r.Having(lists.Where(lists.Add(slices.Clone(r.Below(of.top)), r.helpersOf(of.chart)...), isTemplate), "") {
		isOwn := r.mayLaunch(of.chart, file) && path.Dir(file.Path) != path.Join(of.chart, "templates", "tests")
		if !isOwn && !bytes.Contains(file.Data, []byte("define")) && !strings.HasPrefix(file.Path, path.Join(of.chart, "templates")) {
			continue
		}
		if err := g.parse(file.Path, launch.OfFile(file)); err != nil {
			gaps = append(gaps, gapOf(file, err, text.Unparsed))
		} else if isOwn {
			wanted = append(wanted, file)
		}
	}
	return g, wanted, gaps
}

func (g *rendering) lookup(...any) map[string]any {
	g.asksCluster = true
	return map[string]any{}
}

func (g *rendering) output(chart string, file *site.File) (string, error) {
	g.context["Template"] = map[string]any{"Name": file.Path, "BasePath": path.Join(chart, "templates")}
	g.asksCluster, g.depth = false, 0
	return g.include(file.Path, g.context)
}

// render returns the resources of a chart that may bear on a launch. A mark can change what a function makes
// of a word, so the chart is also rendered without any. Where the two differ, that one counts.
func (r *Reader) render(of release) (resources kubernetes.Resources, unrendered []launch.Gap) {
	marked, wanted, unrendered := r.newRendering(of, true)
	plain, _, _ := r.newRendering(of, false)
	for _, file := range wanted {
		output, err := plain.output(of.chart, file)
		if err != nil {
			unrendered = append(unrendered, gapOf(file, err, text.Unrendered))
			continue
		}
		withMarks, _ := marked.output(of.chart, file)
		traced := marked.trace(withMarks, file)
		if traced.Value != output {
			traced = marked.guess(output, file)
		}
		documents := tree.Parse(file.Path, traced)
		resources.Roots, unrendered = append(resources.Roots, documents.Roots...), append(unrendered, documents.Gaps()...)
		if at := bytes.Index(file.Data, []byte("lookup")); plain.asksCluster && strings.Contains(output, "image:") {
			unrendered = append(unrendered, launch.Gap{Site: file.At(max(at, 0), "lookup"), Why: text.Unfollowed("lookup")})
		}
	}
	return resources, unrendered
}

func isTemplate(name string) bool {
	return strings.Contains("/"+name, "/templates/") && path.Ext(name) != ".txt"
}

var (
	kindLine      = regexp.MustCompile(`(?m)^kind: *"?(\w*)`)
	startsNothing = regexp.MustCompile(`^(Service(Account|Monitor)?|Secret|Ingress|Persistent\w+|\w*Role(Binding)?|\w+(Policy|Route|Budget|Autoscaler)|CustomResourceDefinition)$`)
)

// mayLaunch rules out helpers, subcharts, and templates of such kinds as a Service.
func (r *Reader) mayLaunch(chart string, file *site.File) bool {
	isOwn := !strings.HasPrefix(path.Base(file.Path), "_") && strings.HasPrefix(file.Path, path.Join(chart, "templates")+"/")
	return isOwn && r.traitsOf(file).mayLaunch
}

var errorPlace = regexp.MustCompile(`^template: [^:]*:(\d+)(?::\d+)?: (?:executing "[^"]*" )?`)

func gapOf(file *site.File, err error, why func(string, error) text.Gap) launch.Gap {
	line, message := 1, unmarked(err.Error())
	if place := errorPlace.FindStringSubmatch(message); place != nil {
		line, _ = strconv.Atoi(place[1])
		message = message[len(place[0]):]
	}
	if errors.Is(err, tree.ErrTooMuch) {
		return launch.Gap{Site: file.Line(line), Why: text.TooMuch}
	}
	return launch.Gap{Site: file.Line(line), Why: why(file.Path, errors.New(message))}
}

func (g *rendering) contextOf(chart string, values *tree.Node) map[string]any {
	described := map[string]any{}
	for _, e := range g.first(path.Join(chart, "Chart.yaml")).Pairs() {
		if key := e.Key.Value; key != "" {
			described[strings.ToUpper(key[:1])+key[1:]] = e.Value.String()
		}
	}
	if appVersion := g.first(path.Join(chart, "Chart.yaml")).Get("appVersion"); appVersion.String() != "" {
		described["AppVersion"] = g.add(appVersion.Text)
	}
	version := map[string]any{"Version": "v1.33.0", "GitVersion": "v1.33.0", "Major": "1", "Minor": "33"}
	return map[string]any{
		"Values": g.values("", values, new(mostItems)), "Chart": described, "Files": chartFiles{rendering: g, chart: chart},
		"Release":      map[string]any{"Name": "release", "Namespace": "default", "Service": "Helm", "IsInstall": true, "Revision": 1},
		"Capabilities": map[string]any{"KubeVersion": version, "APIVersions": apiVersions{}},
	}
}

type apiVersions struct{}

// Has is called by templates.
func (apiVersions) Has(string) bool { return true }

type chartFiles struct {
	rendering *rendering
	chart     string
}

// Get is called by templates.
func (c chartFiles) Get(name string) string {
	file, err := c.rendering.Read(path.Join(c.chart, path.Clean("/"+name)))
	if err != nil {
		return ""
	}
	return c.rendering.within(launch.OfFile(file))
}

// Glob is called by templates.
func (c chartFiles) Glob(pattern string) fileSet {
	matches := fileSet{}
	for _, name := range c.rendering.Below(c.chart) {
		if name = strings.TrimPrefix(name, c.chart+"/"); doublestar.MatchUnvalidated(pattern, name) {
			matches[name] = c.Get(name)
		}
	}
	return matches
}

// A fileSet has contents by path.
type fileSet map[string]string

// AsConfig is called by templates.
func (f fileSet) AsConfig() string {
	byName := map[string]string{}
	for name, content := range f {
		byName[path.Base(name)] = content
	}
	return toYAML(byName)
}

// parse adds the templates of a source, with their words marked.
func (g *rendering) parse(name string, source launch.Text) error {
	const deepest = 5000 // The parser recurses.
	if strings.Count(source.Value, "(")+strings.Count(source.Value, "{{") > deepest {
		return tree.ErrTooMuch
	}
	trees, parser := map[string]*parse.Tree{}, parse.New(name)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(source.Value, "", "", trees); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		g.markAll(trees[name].Root, source)
		if _, err := g.templates.AddParseTree(name, trees[name]); err != nil {
			return err
		}
	}
	return nil
}

// markAll marks the words below a node. Each list begins with an empty text, so that an idle loop takes steps too.
func (g *rendering) markAll(node parse.Node, source launch.Text) {
	written := func(at parse.Pos, value string) launch.Text {
		if !strings.HasPrefix(source.Value[min(int(at), len(source.Value)):], value) {
			return launch.Plain(value)
		}
		return source.Slice(int(at), int(at)+len(value))
	}
	var below []parse.Node
	switch n := node.(type) {
	case *parse.TextNode:
		n.Text = []byte(g.within(written(n.Pos, string(n.Text))))
	case *parse.StringNode:
		if strings.Contains(n.Text, "--") {
			n.Text = g.within(written(n.Pos+1, n.Text))
		}
	case *parse.ListNode:
		if n != nil {
			below, n.Nodes = n.Nodes, counted(n.Nodes)
		}
	case *parse.ActionNode:
		below = []parse.Node{n.Pipe}
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			below = append(below, command.Args...)
		}
	case *parse.IfNode:
		below = []parse.Node{n.List, n.ElseList}
		if ofCluster.MatchString(n.Pipe.String()) && strings.Contains(n.String(), "--") {
			source = source.Sometimes()
			defer takeBoth(n)
		}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			below = []parse.Node{n.Pipe}
		}
	case *parse.RangeNode:
		below = []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		below = []parse.Node{n.Pipe, n.List, n.ElseList}
	}
	for _, inner := range below {
		g.markAll(inner, source)
	}
}

// entering and leaving are written around a call of a template, so that the output can count how deep they go.
const entering, leaving = "\x01", "\x02"

func counted(nodes []parse.Node) []parse.Node {
	written := func(text string) parse.Node { return &parse.TextNode{NodeType: parse.NodeText, Text: []byte(text)} }
	all := []parse.Node{written("")}
	for _, node := range nodes {
		if node.Type() == parse.NodeTemplate {
			all = append(all, written(entering), node, written(leaving))
		} else {
			all = append(all, node)
		}
	}
	return all
}

// ofCluster matches a condition that the values do not decide.
var ofCluster = regexp.MustCompile(`\.Capabilities|\.Release|\blookup\b`)

func takeBoth(n *parse.IfNode) {
	if n.ElseList != nil {
		n.List.Nodes = append(n.List.Nodes, n.ElseList.Nodes...)
	}
	n.ElseList = n.List
}

func (g *rendering) include(name string, data any) (string, error) {
	if g.depth++; g.depth > deepestInclude {
		return "", tree.ErrTooMuch
	}
	defer func() { g.depth-- }()
	out := output{rendering: g}
	err := g.templates.ExecuteTemplate(&out, name, data)
	return strings.ReplaceAll(out.String(), "<no value>", ""), err
}

func (g *rendering) tpl(source string, data any) (string, error) {
	name := "tpl " + strconv.Itoa(g.depth)
	if strings.TrimSpace(source) == "" || !strings.Contains(source, "{{") {
		return source, nil
	}
	if _, err := g.templates.New(name).Parse(source); err != nil {
		return "", err
	}
	(&rendering{marks: marks{isOff: true}}).markAll(g.templates.Lookup(name).Root, launch.Plain(source))
	return g.include(name, data)
}

// An output counts the steps of a rendering.
type output struct {
	strings.Builder
	rendering *rendering
}

func (o *output) Write(data []byte) (int, error) {
	switch string(data) {
	case entering:
		o.rendering.depth, data = o.rendering.depth+1, nil
	case leaving:
		o.rendering.depth, data = o.rendering.depth-1, nil
	}
	o.rendering.steps++
	if o.rendering.steps > mostSteps || o.rendering.depth > deepestInclude || o.Len()+len(data) > longestString || !o.rendering.Spend(1) {
		return 0, tree.ErrTooMuch
	}
	return o.Builder.Write(data)
}
