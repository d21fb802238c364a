// Package parallel spreads independent steps over the cores without changing their result.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Do calls step for 0 to n-1, and returns the error of the lowest that failed.
// A panic in a step is raised again in the caller.
func Do(n int, step func(i int) error) error {
	switch n {
	case 0:
		return nil
	case 1:
		return step(0)
	}
	var (
		next     atomic.Int64
		panicked atomic.Pointer[any]
		workers  sync.WaitGroup
	)
	errs := make([]error, n)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if r := recover(); r != nil {
					panicked.Store(&r)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				errs[i] = step(i)
			}
		})
	}
	workers.Wait()
	if r := panicked.Load(); r != nil {
		panic(*r)
	}
	return cmp.Or(errs...)
}
