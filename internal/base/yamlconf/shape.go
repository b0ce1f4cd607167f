package yamlconf

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Form is how a Go type is written in a file.
type Form uint8

// The forms.
const (
	// Scalar is a string, a number or a boolean.
	Scalar Form = iota
	// Parsed is a scalar that the type's UnmarshalText reads.
	Parsed
	// Record is a mapping with fixed keys.
	Record
	// Mapping has keys that the user chooses.
	Mapping
	Sequence
	// Choice is any one of several shapes.
	Choice
)

// Shape is what the decoder accepts for a type.
type Shape struct {
	Form Form
	// Type has no pointer around it.
	Type reflect.Type
	// Of holds the type of a mapping's or a sequence's items, or those of a choice.
	Of []reflect.Type
	// Keys are those of a record.
	Keys []Key
}

// Key is one key of a record.
type Key struct {
	Name string
	Type reflect.Type
	// Owner is the struct that declares the key, which may be an embedded one.
	Owner reflect.Type
	index []int
}

// ShapeOf asks of a type what the decoder asks, in the same order.
func ShapeOf(t reflect.Type) Shape {
	switch value := reflect.New(t).Interface().(type) {
	case shaped:
		choices := []reflect.Type{value.target(yaml.MappingNode).Type(), value.target(yaml.ScalarNode).Type(), value.target(yaml.SequenceNode).Type()}
		return Shape{Form: Choice, Type: t, Of: slices.Compact(choices)}
	case encoding.TextUnmarshaler:
		return Shape{Form: Parsed, Type: t}
	case ordered:
		return Shape{Form: Mapping, Type: t, Of: []reflect.Type{value.add("", Pos{}, NoDoubt, NoDoubt).Type()}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return ShapeOf(t.Elem())
	case reflect.Struct:
		return Shape{Form: Record, Type: t, Keys: keysOf(t)}
	case reflect.Slice:
		return Shape{Form: Sequence, Type: t, Of: []reflect.Type{t.Elem()}}
	}
	return Shape{Form: Scalar, Type: t}
}

func keysOf(t reflect.Type) (keys []Key) {
	for _, f := range reflect.VisibleFields(t) {
		if name := f.Tag.Get("yaml"); name != "" {
			owner := t
			if outer := f.Index[:len(f.Index)-1]; len(outer) > 0 {
				owner = t.FieldByIndex(outer).Type
			}
			keys = append(keys, Key{name, f.Type, owner, f.Index})
		}
	}
	return keys
}

// Setting is one scalar of a decoded value.
type Setting struct {
	// Key is the keys that lead to it, joined by slashes. One that the user chose is quoted.
	Key  string
	Text string
	// Number is set for a count, a size or a length of time.
	Number int64
}

// Settings lists the scalars of a decoded struct, less those under some of its
// own keys. Two files that mean the same give the same list, but for the order
// of keys that the user chose.
func Settings[T any](value T, except ...string) (all []Setting) {
	var add func(key string, v reflect.Value)
	add = func(key string, v reflect.Value) {
		switch v = reflect.Indirect(v); {
		case !v.IsValid():
		case v.Kind() == reflect.Slice && ShapeOf(v.Type()).Form == Mapping:
			for i := range v.Len() {
				add(key+"/"+strconv.Quote(v.Index(i).FieldByName("Key").String()), v.Index(i).FieldByName("Value"))
			}
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				add(key+"/"+strconv.Itoa(i), v.Index(i))
			}
		case ShapeOf(v.Type()).Form == Record:
			for _, k := range keysOf(v.Type()) {
				if key != "" || !slices.Contains(except, k.Name) {
					add(key+"/"+k.Name, v.FieldByIndex(k.index))
				}
			}
		case ShapeOf(v.Type()).Form == Choice:
			add(key, v.FieldByName("Mapping"))
			add(key, v.FieldByName("Other"))
		case v.CanInt():
			all = append(all, Setting{key[1:], fmt.Sprint(v.Interface()), v.Int()})
		default:
			all = append(all, Setting{Key: key[1:], Text: fmt.Sprint(v.Interface())})
		}
	}
	add("", reflect.ValueOf(value))
	return all
}
