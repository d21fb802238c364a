// Package jinja lets firn deploy SQL files that have Jinja's logic in them, as those written for
// schemachange do. The firn command has it already. In Go tests, import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/jinja"
//
// A template sees the variables that it was given, by name or through env_var, and can
// include or import the files of its project. It sees nothing else of the machine.
package jinja

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/firnlib/firn/internal/base/codec"
)

func init() { codec.RenderJinja = render }

// mainName is what the library calls the template that is being rendered.
const mainName = "(the file)"

func render(text string, vars map[string]string, folder fs.FS) (rendered string, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	settings := config.New()
	settings.StrictUndefined = true
	settings.KeepTrailingNewline = true
	template, err := exec.NewTemplate(mainName, settings, project{text, folder}, gonja.DefaultEnvironment)
	if err != nil {
		// The library's message quotes the whole template.
		return "", fmt.Errorf("%s", strings.Replace(err.Error(), " '"+text+"'", "", 1))
	}
	names := map[string]any{"env_var": envVar(vars)}
	for name, text := range vars {
		names[name] = text
	}
	rendered, err = template.ExecuteToString(exec.NewContext(names))
	for errors.Unwrap(err) != nil { // each node around the one that failed has added its own words
		err = errors.Unwrap(err)
	}
	return rendered, err
}

// envVar returns schemachange's env_var(name, default), over vars.
func envVar(vars map[string]string) func(*exec.VarArgs) *exec.Value {
	return func(call *exec.VarArgs) *exec.Value {
		if len(call.Args) == 0 {
			return exec.AsValue(fmt.Errorf("env_var takes a name"))
		}
		name := call.Args[0].String()
		if text, ok := vars[name]; ok {
			return exec.AsValue(text)
		}
		if len(call.Args) > 1 {
			return call.Args[1]
		}
		if otherwise, ok := call.KwArgs["default"]; ok {
			return otherwise
		}
		return exec.AsValue(fmt.Errorf("no value was given for %s", name))
	}
}

// A project finds the templates that one includes or imports, by their paths from its top.
type project struct {
	main   string
	folder fs.FS // nil if the text is from no file
}

func (p project) Read(name string) (io.Reader, error) {
	if name == mainName {
		return strings.NewReader(p.main), nil
	}
	if p.folder == nil {
		return nil, fs.ErrNotExist
	}
	text, err := fs.ReadFile(p.folder, name)
	return bytes.NewReader(text), err
}

func (project) Resolve(name string) (string, error) { return path.Clean(name), nil }

func (p project) Inherit(string) (loaders.Loader, error) { return p, nil }
