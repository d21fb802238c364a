package model

import (
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/modelfile"
)

// FileFormat says how a [Model] is written in YAML.
func FileFormat() modelfile.Format {
	f := modelfile.Format{}
	modelfile.Via(f, task.ParseSchedule)
	modelfile.Via(f, function.ParseType)
	modelfile.Via(f, hashing.config)
	modelfile.Via(f, func(pairs modelfile.Pairs[storage.Type]) (columns []storage.Column, _ error) {
		for _, p := range pairs {
			columns = append(columns, storage.Col(p.Key, p.Value))
		}
		return columns, nil
	})
	modelfile.OneOf(f, map[string]Kind{
		string(Standard): Standard, string(MultiActive): MultiActive, string(Effectivity): Effectivity,
		string(Status): Status, string(Tracking): Tracking,
	})
	modelfile.OneOf(f, map[string]Delivery{string(Appended): Appended, string(InPlace): InPlace, string(Full): Full})
	modelfile.OneOf(f, map[string]hashkey.Algorithm{"md5": hashkey.MD5, "sha1": hashkey.SHA1, "sha256": hashkey.SHA256})
	modelfile.OneOf(f, map[string]hashkey.AllNull{
		"hashed": hashkey.AllNullHashed, "is_null": hashkey.AllNullIsNull, "is_zero": hashkey.AllNullIsZero,
	})
	modelfile.OneOf(f, map[string]preset{
		"automatedv": hashkey.AutomateDV, "datavault4dbt": hashkey.Datavault4dbt, "diepvries": hashkey.Diepvries, "cuba": hashkey.Cuba,
	})
	return f
}

type preset func() hashkey.Config

// hashing is a hashkey.Config as a file has it: a preset, and what differs from it.
type hashing struct {
	Preset                                                        preset
	Algorithm                                                     *hashkey.Algorithm
	Keys, Diffs                                                   hashingRules
	Hex, SortDiff, KeysInDiff, TrimDiffEnd, NullChildKeys         *bool
	Separator, Tenant, CollisionCode, Quote, Ignored              *string
	DateFormat, TimeFormat, TimestampFormat, ZonedTimestampFormat *string
	Escapes, Tokens                                               *[]hashkey.Escape
	Reserved                                                      *[]string
}

type hashingRules struct {
	NullText                 *string
	Trim, EmptyIsNull, Upper *bool
	AllNull                  *hashkey.AllNull
}

func (h hashing) config() (hashkey.Config, error) {
	c := hashkey.AutomateDV()
	if h.Preset != nil {
		c = h.Preset()
	}
	h.Keys.apply(&c.Keys)
	h.Diffs.apply(&c.Diffs)
	override(&c.Algorithm, h.Algorithm)
	override(&c.Hex, h.Hex)
	override(&c.SortDiff, h.SortDiff)
	override(&c.KeysInDiff, h.KeysInDiff)
	override(&c.TrimDiffEnd, h.TrimDiffEnd)
	override(&c.Separator, h.Separator)
	override(&c.Tenant, h.Tenant)
	override(&c.CollisionCode, h.CollisionCode)
	override(&c.Quote, h.Quote)
	override(&c.Ignored, h.Ignored)
	override(&c.DateFormat, h.DateFormat)
	override(&c.TimeFormat, h.TimeFormat)
	override(&c.TimestampFormat, h.TimestampFormat)
	override(&c.ZonedTimestampFormat, h.ZonedTimestampFormat)
	override(&c.Escapes, h.Escapes)
	override(&c.Reserved, h.Reserved)
	override(&c.Tokens, h.Tokens)
	override(&c.NullChildKeys, h.NullChildKeys)
	return c, nil
}

func (h hashingRules) apply(r *hashkey.Rules) {
	override(&r.NullText, h.NullText)
	override(&r.Trim, h.Trim)
	override(&r.EmptyIsNull, h.EmptyIsNull)
	override(&r.Upper, h.Upper)
	override(&r.AllNull, h.AllNull)
}

func override[T any](setting, with *T) {
	if with != nil {
		*setting = *with
	}
}
