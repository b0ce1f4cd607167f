package yamlconf

import (
	"errors"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Path names a file. A relative one starts at the folder of the YAML file.
type Path string

// Entry is one key of a Map.
type Entry[T any] struct {
	Key   string
	At    Pos
	Value T
	// KeyDoubt and ValueDoubt say what else the key, or a value of text, could mean.
	KeyDoubt, ValueDoubt Doubt
}

// Map is a mapping whose keys the user chooses, in the order of the file.
type Map[T any] []Entry[T]

// Get returns the value of a key.
func (m Map[T]) Get(key string) (value T, ok bool) {
	for _, e := range m {
		if e.Key == key {
			return e.Value, true
		}
	}
	return value, false
}

type ordered interface {
	add(key string, at Pos, keyDoubt, valueDoubt Doubt) reflect.Value
}

func (m *Map[T]) add(key string, at Pos, keyDoubt, valueDoubt Doubt) reflect.Value {
	*m = append(*m, Entry[T]{Key: key, At: at, KeyDoubt: keyDoubt, ValueDoubt: valueDoubt})
	return reflect.ValueOf(&(*m)[len(*m)-1].Value).Elem()
}

// List is a list, whose brackets may be left out when it has one item.
type List[T any] []T

func (l *List[T]) target(kind yaml.Kind) reflect.Value {
	if kind == yaml.SequenceNode {
		return reflect.ValueOf((*[]T)(l)).Elem()
	}
	*l = make(List[T], 1)
	return reflect.ValueOf(&(*l)[0]).Elem()
}

// Either is written as a mapping, which fills Mapping, or in any other shape,
// which fills Other.
type Either[M, O any] struct {
	Mapping *M
	Other   O
}

func (e *Either[M, O]) target(kind yaml.Kind) reflect.Value {
	if kind == yaml.MappingNode {
		return reflect.ValueOf(&e.Mapping).Elem()
	}
	return reflect.ValueOf(&e.Other).Elem()
}

// Version is the version of a file's format. Only 1 exists.
type Version int

// UnmarshalText accepts the versions that this release can read.
func (v *Version) UnmarshalText(text []byte) error {
	if string(text) != "1" {
		return errors.New("this release reads only version 1")
	}
	*v = 1
	return nil
}

// Duration is a positive length of time, such as 250ms, 2s, 12h or 90d.
type Duration time.Duration

// UnmarshalText reads Go's units, and d for days.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		parsed = time.Duration(uint16(n)) * 24 * time.Hour
	}
	if err != nil || parsed <= 0 {
		return errors.New("must be a length of time above zero with its unit, such as 250ms, 2s, 12h or 90d")
	}
	*d = Duration(parsed)
	return nil
}

// Std returns the duration as the time package has it.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String writes the duration as a file would.
func (d Duration) String() string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}} {
		if d > 0 && d.Std()%unit.size == 0 {
			return strconv.FormatInt(int64(d.Std()/unit.size), 10) + unit.name
		}
	}
	return d.Std().String()
}

// Bytes is a positive size, such as 4096, 48KiB or 8MiB.
type Bytes int64

var sizeForm = regexp.MustCompile(`^([1-9]\d{0,11}) ?(B|KiB|MiB|GiB)?$`)

// UnmarshalText refuses KB and MB, which mean different sizes to different people.
func (b *Bytes) UnmarshalText(text []byte) error {
	if match := sizeForm.FindStringSubmatch(string(text)); match != nil {
		n, _ := strconv.ParseInt(match[1], 10, 64) // twelve digits fit
		if shift := map[string]int{"KiB": 10, "MiB": 20, "GiB": 30}[match[2]]; n < 1<<(50-shift) {
			*b = Bytes(n << shift)
			return nil
		}
	}
	return errors.New("must be a whole size above zero in bytes, KiB, MiB or GiB, such as 48KiB")
}

// String writes the size as a file would.
func (b Bytes) String() string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for len(units) > 1 && b > 0 && b%1024 == 0 {
		b, units = b/1024, units[1:]
	}
	return strconv.FormatInt(int64(b), 10) + units[0]
}
