package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

func (m *machine) text(node syntax.Node) launch.Text {
	end := min(int(node.End().Offset()), len(m.source.Value))
	return m.source.Slice(min(int(node.Pos().Offset()), end), end)
}

func (m *machine) statements(list []*syntax.Stmt) {
	for _, s := range list {
		if m.scope.ended != notEnded || !m.spend(m.source.Slice(int(s.Pos().Offset()), int(s.Pos().Offset())+1)) {
			return
		}
		if s.Background {
			m.subshell(func() { m.statement(s, nil) })
		} else {
			m.statement(s, nil)
		}
	}
}

// statement follows one. input is what a pipe brings, if that is known.
func (m *machine) statement(s *syntax.Stmt, input *launch.Text) {
	for _, r := range s.Redirs {
		switch {
		case r.Hdoc != nil:
			input = new(m.heredoc(r))
		case r.Op == syntax.WordHdoc:
			input = new(m.whole(r.Word))
		case r.Op == syntax.RdrIn:
			input = new(m.contentOf(m.whole(r.Word)))
		}
	}
	output, redirects := lists.Find(s.Redirs, func(r *syntax.Redirect) bool {
		return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.DplOut) && (r.N == nil || r.N.Value == "1")
	})
	if !redirects {
		m.command(s.Cmd, input)
		return
	}
	written := m.listen(func() { m.command(s.Cmd, input) })
	m.write(m.whole(output.Word).Value, written, output.Op == syntax.AppOut)
}

func (m *machine) write(name string, content launch.Text, appends bool) {
	name = path.Clean(name)
	if strings.HasPrefix(name, "/dev/") || len(name) == 1 { // As in >&2.
		return
	}
	if m.conditional && appends {
		content = content.Sometimes()
	}
	if earlier, found := m.written[name]; found && appends {
		content = launch.Join("", earlier, content)
	} else if found && m.conditional && earlier.Value != "" { // Either may be what the file has.
		content = launch.Join("\n---\n", earlier.Sometimes(), content.Sometimes())
	}
	m.written[name] = content
}

// capture returns what some commands print.
func (m *machine) capture(commands func()) launch.Text {
	outer := m.output
	var printed []launch.Text
	m.output = &printed
	commands()
	m.output = outer
	return launch.Join("", printed...)
}

// listen is capture for output that somebody will read.
func (m *machine) listen(commands func()) launch.Text {
	m.listeners++
	defer func() { m.listeners-- }()
	return m.capture(commands)
}

func (m *machine) print(t launch.Text) {
	if m.output != nil {
		*m.output = append(*m.output, t)
	}
}

func (m *machine) command(command syntax.Command, input *launch.Text) {
	switch c := command.(type) {
	case nil:
		if input != nil { // As in $(<file).
			m.print(*input)
		}
	case *syntax.CallExpr:
		m.simple(c, input)
	case *syntax.DeclClause:
		m.declare(c)
	case *syntax.Block:
		m.statements(c.Stmts)
	case *syntax.Subshell:
		m.subshell(func() { m.statements(c.Stmts) })
	case *syntax.TimeClause:
		m.statements(lists.Where([]*syntax.Stmt{c.Stmt}, func(s *syntax.Stmt) bool { return s != nil }))
	case *syntax.FuncDecl:
		if c.Name != nil {
			m.functions[c.Name.Value] = &function{name: c.Name.Value, body: c.Body, source: m.source, script: m.script}
		}
	case *syntax.BinaryCmd:
		m.binary(c)
	case *syntax.IfClause:
		m.ifClause(c)
	case *syntax.CaseClause:
		m.caseClause(c)
	case *syntax.WhileClause:
		m.statements(c.Cond)
		m.until(broke, func() { m.branch(c.Do, nil) })
	case *syntax.ForClause:
		m.until(broke, func() { m.forClause(c) })
	}
}

func (m *machine) subshell(commands func()) {
	outer := m.scope
	m.scope = newScope(outer)
	commands()
	m.scope = outer
}

// until follows a function or a loop, and goes on with each state in which it ends.
func (m *machine) until(end ending, commands func()) {
	outer := m.scope
	m.scope = newScope(outer)
	commands()
	outer.resume(m.scope, end)
	m.scope = outer
}

// branch follows each of several lists of statements, of which one runs.
func (m *machine) branch(options ...[]*syntax.Stmt) {
	outer, wasConditional := m.scope, m.conditional
	var ends []*scope
	var outputs []launch.Text
	for _, list := range options {
		m.scope, m.conditional = newScope(outer), true
		if printed := m.capture(func() { m.statements(list) }); printed.Value != "" {
			outputs = append(outputs, printed)
		}
		ends = append(ends, m.scope)
	}
	m.scope, m.conditional = outer, wasConditional
	outer.join(ends)
	if len(outputs) > 0 && m.output != nil {
		m.print(mergeTexts(append(outputs, launch.Text{})))
	}
}

func (m *machine) ifClause(c *syntax.IfClause) {
	var options [][]*syntax.Stmt
	for ; c != nil; c = c.Else {
		m.capture(func() { m.statements(c.Cond) })
		options = append(options, c.Then)
		if c.Else == nil && len(c.Cond) > 0 {
			options = append(options, nil)
		}
	}
	m.branch(options...)
}

func (m *machine) caseClause(c *syntax.CaseClause) {
	var options [][]*syntax.Stmt
	takesAll := false
	for _, item := range c.Items {
		options = append(options, item.Stmts)
		takesAll = takesAll || slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return w.Lit() == "*" })
	}
	if !takesAll {
		options = append(options, nil)
	}
	m.branch(options...)
}

func (m *machine) forClause(c *syntax.ForClause) {
	const mostRounds = 20
	loop, isList := c.Loop.(*syntax.WordIter)
	if !isList {
		m.branch(c.Do, nil)
		return
	}
	name := m.text(loop.Name)
	items := texts(m.fields(loop.Items))
	if !loop.InPos.IsValid() || len(items) > mostRounds {
		items = []launch.Text{launch.UnknownAt(name)}
	}
	for _, item := range items {
		if m.scope.ended != notEnded {
			return
		}
		m.scope.set(name.Value, variable{name: name, values: []launch.Text{item}})
		m.until(continued, func() {
			if item.IsKnown() && !item.IsConditional() {
				m.statements(c.Do)
			} else {
				m.branch(c.Do, nil)
			}
		})
	}
}

// binary takes `a && b` for a sequence, unless a is a test: scripts chain their steps so.
func (m *machine) binary(c *syntax.BinaryCmd) {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		piped := m.listen(func() { m.subshell(func() { m.statement(c.X, nil) }) })
		m.subshell(func() { m.statement(c.Y, &piped) })
		return
	}
	if first, isChoice := c.X.Cmd.(*syntax.BinaryCmd); isChoice && c.Op == syntax.OrStmt && first.Op == syntax.AndStmt && m.decides(first) && cannotFail(first.Y) {
		m.statements([]*syntax.Stmt{first.X})
		m.branch([]*syntax.Stmt{first.Y}, []*syntax.Stmt{c.Y})
		return
	}
	m.statements([]*syntax.Stmt{c.X})
	if c.Op == syntax.AndStmt && !m.decides(c) {
		m.statements([]*syntax.Stmt{c.Y})
	} else {
		m.branch([]*syntax.Stmt{c.Y}, nil)
	}
}

// decides reports whether the first command of `a && b` is there to say if the second runs.
func (m *machine) decides(c *syntax.BinaryCmd) bool {
	first, isCall := c.X.Cmd.(*syntax.CallExpr)
	isStep := !isCall || len(first.Args) == 0 || slices.Contains([]string{"cd", "source", ".", "mkdir", "echo", "set"}, first.Args[0].Lit())
	return isTest(c.X) || c.X.Negated || !isStep && cannotFail(c.Y)
}

// cannotFail recognises an assignment, an echo, or a way out.
func cannotFail(s *syntax.Stmt) bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	if !isCall {
		_, isDeclaration := s.Cmd.(*syntax.DeclClause)
		return isDeclaration
	}
	return len(call.Args) == 0 || slices.Contains([]string{"echo", "printf", "return", "continue", "break", "exit"}, call.Args[0].Lit())
}

func isTest(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return isTest(c.X) || isTest(c.Y)
	case *syntax.CallExpr:
		return len(c.Args) > 0 && slices.Contains([]string{"[", "test", "grep", "command", "which", "true", "false", ""}, c.Args[0].Lit())
	}
	return false
}

func (m *machine) call(words []word, input *launch.Text) {
	if len(words) > 0 && m.spend(words[0].Text) {
		m.depth++
		caller{machine: m, words: words, input: input}.follow()
		m.depth--
	}
}
