package yaml

// Aliases let a small file show the same values to its reader many times over, so
// readers count what they visit. A long text counts as several values.
const (
	maxVisits     = 3_000_000
	bytesPerVisit = 16
	tooManyVisits = "with its aliases, the file has more than the limit of 3,000,000 values; split it"
)

// Visit counts the values at and below a node, and reports whether the file is still within its limit.
func (f *File) Visit(n *Node) bool {
	if f.visits.Load() > maxVisits {
		return false
	}
	count := 0
	for node := range n.All() {
		count += 1 + len(node.Pairs) + len(node.Items) + len(node.Value)/bytesPerVisit
	}
	return f.spend(count)
}

// Search is Visit for a text that a pattern is run over, which is far slower.
func (f *File) Search(n *Node) bool { return f.spend(len(n.Value) / 2) }

func (f *File) spend(visits int) bool { return f.visits.Add(int64(visits)) <= maxVisits }

// Overrun returns an error once the limit is passed. What was read since then is incomplete.
func (f *File) Overrun() error {
	if f.spend(0) {
		return nil
	}
	return f.excess(0, tooManyVisits)
}
