//lint:file-ignore U1000 unused cannot see that a type satisfies a generic interface.

// Package private lets a public type carry a part that only firn's own packages can reach.
//
// The type embeds a [Part] or a [Link] under an unexported name, and they call [Of].
// So the public API need not export what one layer wants from another, and keep it for ever.
package private

// A Holder is a pointer to a type that embeds a Part[T] or a Link[T].
type Holder[T any] interface{ part() *T }

// Of returns the private part of h.
func Of[T any](h Holder[T]) *T { return h.part() }

// A Part holds a T, which is copied with whatever embeds it.
type Part[T any] struct{ value T }

func (p *Part[T]) part() *T { return &p.value }

// A Link points to a T, which is usually the struct that embeds it. That must then not be copied.
type Link[T any] struct{ to *T }

// To returns a link to x.
func To[T any](x *T) Link[T] { return Link[T]{x} }

func (l *Link[T]) part() *T { return l.to }
