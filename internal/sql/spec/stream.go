package spec

import (
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A Stream is the Spec of a stream. Its mode and its other settings are in its [stream.Info] alone.
type Stream struct {
	SourceKind catalog.Kind // kept here, since a stream outlives what it is on
}

// NewStream makes the handle of the drafted stream o, which reads the object on as the view source.
func NewStream(tx *storage.Tx, o, on *catalog.Object, source stream.View, options stream.Options) error {
	if d, isDynamic := Dynamics.Get(tx, on.ID); isDynamic && d.Mode == Full {
		return fault.Compilation("Change tracking is not supported on dynamic tables with 'FULL' REFRESH_MODE.")
	}
	options.NoExtension = options.NoExtension || on.Secure || on.Imported
	if on.Kind == catalog.View {
		catalog.Edit(tx, on.ID, func(view *catalog.Object) { view.Set("CHANGE_TRACKING", "TRUE") })
	}
	s, err := stream.Create(tx, catalog.FullName(tx, o), source, options)
	o.ID = store.ID(s)
	o.Source = on.ID
	o.Spec = &Stream{SourceKind: on.Kind}
	return err
}

// TakeStreamOptions moves the options of CREATE STREAM out of the properties of the draft o, and checks that they suit its source.
func TakeStreamOptions(o, on *catalog.Object) (options stream.Options, err error) {
	take := func(name string) bool {
		defer delete(o.Properties, name)
		return o.Properties[name] == "TRUE"
	}
	appendOnly := take("APPEND_ONLY")
	insertOnly := take("INSERT_ONLY")
	options.InitialRows = take("SHOW_INITIAL_ROWS")
	if appendOnly || insertOnly {
		options.Mode = stream.AppendOnly
	}
	switch external := on.Kind == catalog.ExternalTable; {
	case insertOnly && !external:
		err = fault.InvalidInsertOnly.Errorf("Streams of type INSERT_ONLY can only be created on external tables or Iceberg tables.")
	case external && (!insertOnly || appendOnly):
		err = fault.Compilation("Streams on external tables must have INSERT_ONLY set to true.")
	case appendOnly && (on.Kind == catalog.DynamicTable || on.Kind == catalog.Stage):
		err = fault.Compilation("Change tracking of type APPEND_ONLY is not supported on a %s.", strings.ToLower(string(on.Kind)))
	}
	return options, err
}

// ModeName returns SQL's name for the mode of s.
func (s *Stream) ModeName(mode stream.Mode) string {
	switch {
	case mode == stream.Standard:
		return "DEFAULT"
	case s.SourceKind == catalog.ExternalTable:
		return "INSERT_ONLY"
	}
	return "APPEND_ONLY"
}

// streamOptions undoes [TakeStreamOptions].
func streamOptions(tx *storage.Tx, o *catalog.Object) map[string]string {
	options := map[string]string{}
	info, _ := o.Stream().Info(tx) // zero if the stream was dropped
	if info.Mode != stream.Standard {
		options[o.Spec.(*Stream).ModeName(info.Mode)] = "TRUE"
	}
	if info.InitialRows {
		options["SHOW_INITIAL_ROWS"] = "TRUE"
	}
	return options
}
