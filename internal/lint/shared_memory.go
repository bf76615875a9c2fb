package lint

import (
	"context"
	"fmt"

	"github.com/imagebump/imagebump/internal/reason"
)

// sharedMemory finds several ranks that must talk through the default 64 MiB of /dev/shm.
var sharedMemory = Rule{Name: "shared-memory", Judge: func(_ context.Context, p *Pass) error {
	if !p.Launch.Machine.HasDefaultMemory || len(p.Launch.Flags) == 0 {
		return nil
	}
	read, err := p.Parsed()
	if count, use := ranksOf(read); err == nil && count > 1 {
		p.Report(Fault{
			Rule: reason.SharedMemory, Site: read.siteOf(use.Name), Subject: "/dev/shm",
			What:   fmt.Sprintf("runs %d ranks here, and the default 64 MiB of /dev/shm is seldom enough for them", count),
			Advice: "use --ipc=host or --shm-size, or in Kubernetes mount an emptyDir with `medium: Memory` there",
		})
	}
	return err
}}
