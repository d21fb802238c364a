package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"firn": main}) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { env.Setenv("EXAMPLES", examples); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG... runs firn, which must end with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("firn", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("firn ended with %v", err)
				}
			},
		},
	})
}

var (
	shownFile    = regexp.MustCompile("(?s)`([\\w/.]+)`:\n\n```\\w+\n(.*?)```")
	shownCommand = regexp.MustCompile("(?s)```console\n\\$ (.*?)\n(.*?)```")
)

// TestDocs writes the files that the pages show, and runs their commands.
func TestDocs(t *testing.T) {
	dir, commands := t.TempDir(), 0
	for _, page := range []string{"cli.md", "testing.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		require.NoError(t, err)
		for _, m := range shownFile.FindAllStringSubmatch(string(text), -1) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, m[1])), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(dir, m[1]), []byte(m[2]), 0o644))
		}
		for _, m := range shownCommand.FindAllStringSubmatch(string(text), -1) {
			var args []string
			for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(m[1], -1) {
				args = append(args, strings.Trim(word, "'"))
			}
			cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
			cmd.Dir = dir
			out, _ := cmd.CombinedOutput()
			assert.Equal(t, m[2], filepath.ToSlash(string(out)), m[1])
			commands++
		}
	}
	assert.Positive(t, commands)
}

func TestInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	cmd := exec.CommandContext(t.Context(), "firn", "run", "-e", "select 1; begin loop null; end loop; end")
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = out.Read(make([]byte, 1)) // by now it listens for the signal
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.EqualError(t, cmd.Wait(), "exit status 130")
}

// fiftyTasks is a root, seven chains of seven tasks, one of which fails, and a name that is markup.
func fiftyTasks() string {
	script := `create table raw (n int); create table "<img src=x onerror=alert(1)>" (n int);
		create task root warehouse = compute_wh schedule = '10 minutes' as insert into raw select seq4() from table(generator(rowcount => 5));`
	for chain := range 7 {
		table, parent := "raw", "root"
		for step := range 7 {
			name, value := fmt.Sprintf("load_%c%d", 'a'+chain, step), "n"
			if chain == 2 && step == 3 {
				value = "n / mod(minute(current_timestamp()), 30)"
			}
			script += fmt.Sprintf(`
				create table %[1]s_rows (n int); create stream %[1]s_in on table %[2]s append_only = true;
				create task %[1]s warehouse = compute_wh after %[3]s when system$stream_has_data('%[1]s_in') as insert into %[1]s_rows select %[4]s from %[1]s_in;`,
				name, table, parent, value)
			table, parent = name+"_rows", name
		}
	}
	return script + "select system$task_dependents_enable('root')"
}

// TestReportInBrowser leaves its page in $FIRN_REPORT if that is set, for a person to look at.
func TestReportInBrowser(t *testing.T) {
	page := os.Getenv("FIRN_REPORT")
	if page == "" {
		page = filepath.Join(t.TempDir(), "report.html")
	}
	cmd := exec.CommandContext(t.Context(), "firn", "report", "-", "--advance", "3h", "-o", page)
	cmd.Stdin = strings.NewReader(fiftyTasks())
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))

	var browser string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			browser = path
		}
	}
	if browser == "" {
		t.Skip("no Chromium or Chrome is installed")
	}
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	out, err = exec.CommandContext(ctx, browser, append(args, "--user-data-dir="+t.TempDir(), "file://"+page)...).Output()
	require.NoError(t, err)
	dom := string(out)
	assert.Equal(t, 50, strings.Count(dom, `<summary class="lane">`))
	assert.Equal(t, 2*50, strings.Count(dom, `<rect class="task`), "in the overview, and in the full graph")
	for _, text := range []string{"Division by zero", "&lt;img src=x onerror=alert(1)&gt;", "Stream backlog", "<td>COMPUTE_WH</td>"} {
		assert.True(t, strings.Contains(dom, text), text)
	}
	for _, text := range []string{"<img", "<script", "http:", "https:", "ZgotmplZ"} {
		assert.False(t, strings.Contains(dom, text), text)
	}
}
