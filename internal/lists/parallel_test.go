package lists_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lists"
)

func TestTheFirstFailureIsTheLowest(t *testing.T) {
	secondFailed := make(chan struct{})
	err := lists.Parallel(2, lists.Unlimited, func(i int) error {
		if i == 0 {
			<-secondFailed
		} else {
			defer close(secondFailed)
		}
		return fmt.Errorf("step %d", i)
	})
	if fmt.Sprint(err) != "step 0" {
		t.Errorf("got %v", err)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if r := recover(); !strings.HasPrefix(fmt.Sprint(r), "a bug") {
			t.Errorf("recovered %v", r)
		}
	}()
	_ = lists.Parallel(3, 2, func(int) error { panic("a bug") })
}
