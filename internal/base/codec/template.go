package codec

import "io/fs"

// RenderJinja renders a template, which may include others from folder. It is nil unless ext/jinja is linked.
var RenderJinja func(text string, vars map[string]string, folder fs.FS) (string, error)
