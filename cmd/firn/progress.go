package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/pipe"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func newBar(size int64, what string) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(grid.Text(what)),
		progressbar.OptionShowBytes(size > 0), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
}

// progressOption shows a bar on a terminal for each file that COPY or a pipe does not read at one go.
func progressOption() firn.Option {
	if !isTerminal(os.Stderr) {
		return firn.WithFiles()
	}
	var (
		mu   sync.Mutex
		bars = map[string]*progressbar.ProgressBar{}
	)
	return firn.WithFiles(pipe.WithProgress(func(p pipe.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if bars[p.File] == nil && p.Read < p.Size {
			bars[p.File] = newBar(p.Size, p.File)
		}
		if bar := bars[p.File]; bar != nil {
			_ = bar.Set64(p.Read) // a bar that cannot be drawn is no reason to stop
		}
		if p.Read >= p.Size {
			delete(bars, p.File)
		}
	}))
}

// spin shows a spinner on a terminal, for work of unknown length that turns out to be long.
func spin(what string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	done := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		var bar *progressbar.ProgressBar
		for {
			select {
			case <-time.After(250 * time.Millisecond):
				if bar == nil {
					bar = newBar(-1, what)
				}
				_ = bar.Add(1)
			case <-done:
				if bar != nil {
					_ = bar.Finish()
				}
				return
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}

// rowProgress returns a function that shows a bar of rows on a terminal, and one that clears it.
func rowProgress(what string) (show func(done, total int), stop func()) {
	var bar *progressbar.ProgressBar
	show = func(done, total int) {
		if bar == nil && isTerminal(os.Stderr) {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(what),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
		}
		if bar != nil {
			_ = bar.Set(done)
		}
	}
	stop = func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
	return show, stop
}
