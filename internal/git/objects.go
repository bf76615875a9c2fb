package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// maxObject bounds what is kept of one object. Callers refuse far smaller files.
const maxObject = 32 << 20

// An object is a blob, a tree or a commit. Beyond maxObject it has only a size.
type object struct {
	hash string
	size int64
	data []byte
}

// An objectReader is one git process that reads many objects, since starting a
// process costs more than reading a file.
type objectReader struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// object reads what a name such as a hash or "commit^{tree}" stands for.
func (r *Repo) object(ctx context.Context, name string) (object, error) {
	reader := &r.objects
	reader.mu.Lock()
	defer reader.mu.Unlock()
	if reader.cmd == nil {
		if err := reader.start(r.command(ctx, call{args: []string{"cat-file", "--batch"}})); err != nil {
			return object{}, fmt.Errorf("starting git cat-file: %w", err)
		}
	}
	found, err := reader.read(name)
	if err != nil {
		reader.stop()
		return found, cmp.Or(ctx.Err(), fmt.Errorf("reading %s from git: %w", name, err))
	}
	return found, nil
}

func (o *objectReader) start(cmd *exec.Cmd) error {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	o.cmd, o.in, o.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (o *objectReader) read(name string) (found object, err error) {
	if _, err := io.WriteString(o.in, name+"\n"); err != nil {
		return found, err
	}
	header, err := o.out.ReadString('\n')
	if err != nil {
		return found, err
	}
	var kind string
	if _, err := fmt.Sscan(header, &found.hash, &kind, &found.size); err != nil {
		return found, errors.New("the object is missing")
	}
	if found.size > maxObject {
		o.stop() // Cheaper than reading past it.
		return found, nil
	}
	data := make([]byte, found.size+1) // With git's own line end.
	_, err = io.ReadFull(o.out, data)
	found.data = data[:found.size]
	return found, err
}

func (o *objectReader) stop() {
	if o.cmd != nil {
		_ = o.cmd.Process.Kill() // It only reads, and may have ended already.
		_ = o.cmd.Wait()
		o.cmd = nil
	}
}

// Close ends the process that reads the files of trees.
func (r *Repo) Close() {
	r.objects.mu.Lock()
	defer r.objects.mu.Unlock()
	r.objects.stop()
}
