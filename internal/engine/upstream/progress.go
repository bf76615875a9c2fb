package upstream

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Progress tells of reading that takes over a second. Its zero value is silent.
type Progress struct {
	To       io.Writer
	Terminal bool // Its line is redrawn; a log gets one line.

	mu            sync.Mutex
	begun, ended  int
	ticker        *time.Timer
	told, showing bool
}

// begin counts one answer that is not in the cache, until the function is called.
func (p *Progress) begin() (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.begun++; p.ticker == nil && p.To != nil {
		p.ticker = time.AfterFunc(time.Second, p.tick)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.ended++; p.ended == p.begun && p.showing { // What is printed next starts on a clean line.
			fmt.Fprint(p.To, "\r\x1b[K")
			p.showing = false
		}
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.ended == p.begun:
		p.ticker = nil
	case p.Terminal:
		fmt.Fprintf(p.To, "\r\x1b[Kfetching the engines' source: %d of %d parts so far", p.ended, p.begun)
		p.showing = true
		p.ticker.Reset(time.Second / 4)
	case !p.told:
		fmt.Fprintln(p.To, "fetching the engines' source; the cache keeps it for later runs")
		p.told = true
	}
}
