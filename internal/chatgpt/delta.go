package chatgpt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxPointerDepth = 64

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// deltaState decodes the "v1" encoding. Each slot holds one JSON document. A delta that omits
// its slot, path or operation uses that of the previous delta.
type deltaState struct {
	slots map[int64]any
	slot  int64
	path  string
	op    string
}

func (d *deltaState) resetCarried() { d.slot, d.path, d.op = 0, "", "add" }

// apply returns the document that the delta changed.
func (d *deltaState) apply(delta object) (object, error) {
	if _, ok := delta["c"].(float64); ok {
		d.slot = integer(delta, "c")
	}
	if path, ok := delta["p"].(string); ok {
		d.path = path
	}
	if op, ok := delta["o"].(string); ok {
		d.op = op
	}
	root, started := d.slots[d.slot]
	if !started && (d.path != "" || (d.op != "add" && d.op != "replace")) {
		return nil, fmt.Errorf("%w: slot %d was never started", ErrGap, d.slot)
	}
	root, err := change(root, d.path, d.op, delta["v"])
	if err != nil {
		return nil, err
	}
	doc, ok := root.(object)
	switch {
	case !ok && !started:
		return nil, fmt.Errorf("%w: the stream begins in the middle of a message", ErrGap)
	case !ok:
		return nil, fmt.Errorf("%w: slot %d no longer holds an object", ErrDelta, d.slot)
	case slices.ContainsFunc(list(doc, "message", "content", "parts"), isAmbiguous):
		return nil, fmt.Errorf("%w: a cut in the text could be at either of two places", ErrDelta)
	}
	d.slots[d.slot] = doc
	return doc, nil
}

// change applies one operation at a JSON Pointer and returns the new root. Like the site's own
// decoder, it creates missing objects and lists.
func change(root any, pointer, op string, v any) (any, error) {
	if pointer == "" {
		return operate(root, op, v)
	}
	keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	if len(keys) > maxPointerDepth {
		return nil, fmt.Errorf("%w: the path is too deep", ErrDelta)
	}
	return descend(root, keys, op, v)
}

func descend(node any, keys []string, op string, v any) (any, error) {
	if len(keys) == 0 {
		return operate(node, op, v)
	}
	key, last := keys[0], len(keys) == 1
	if strings.Contains(key, "~") {
		key = pointerEscapes.Replace(key)
	}
	switch parent := node.(type) {
	case nil:
		// Containers are made on demand, as the site's own decoder makes them.
		if key == "0" {
			return descend([]any{}, keys, op, v)
		}
		return descend(object{}, keys, op, v)
	case object:
		if last && op == "remove" {
			delete(parent, key)
			return parent, nil
		}
		child, err := descend(parent[key], keys[1:], op, v)
		if err == nil {
			parent[key] = child
		}
		return parent, err
	case []any:
		return descendList(parent, keys, op, v)
	}
	return nil, fmt.Errorf("%w: the path leads through a plain value", ErrDelta)
}

func descendList(items []any, keys []string, op string, v any) (any, error) {
	i, err := strconv.Atoi(keys[0])
	if keys[0] == "-" {
		i, err = len(items), nil
	}
	if err != nil || i < 0 || i > len(items) {
		return nil, fmt.Errorf("%w: no such element in a list of %d", ErrDelta, len(items))
	}
	switch last := len(keys) == 1; {
	case last && op == "add":
		return slices.Insert(items, i, v), nil
	case last && op == "remove":
		return slices.Delete(items, i, min(i+1, len(items))), nil
	case i == len(items):
		items = append(items, nil)
	}
	child, err := descend(items[i], keys[1:], op, v)
	if err == nil {
		items[i] = child
	}
	return items, err
}

func operate(target any, op string, v any) (any, error) {
	switch op {
	case "add", "replace":
		return v, nil
	case "remove":
		return object{}, nil // only a whole document is removed here
	case "append":
		return appendTo(target, v)
	case "truncate":
		return truncate(target, v)
	case "patch":
		return patch(target, v)
	}
	return nil, fmt.Errorf("%w: operation %.20q", ErrEncoding, op)
}

func appendTo(target, v any) (any, error) {
	switch current := target.(type) {
	case nil:
		return v, nil
	case []any:
		if more, ok := v.([]any); ok {
			return append(current, more...), nil
		}
		return append(current, v), nil
	case object:
		if more, ok := v.(object); ok {
			maps.Copy(current, more)
			return current, nil
		}
	}
	if more, ok := v.(string); ok {
		if text, ok := editable(target); ok {
			text.add(more)
			return text, nil
		}
	}
	return nil, fmt.Errorf("%w: append joins values of different types", ErrDelta)
}

func truncate(target, v any) (any, error) {
	length := int(integer(v))
	if n, ok := v.(float64); !ok || length < 0 || float64(length) != n {
		return nil, fmt.Errorf("%w: truncate has no length", ErrDelta)
	}
	if items, ok := target.([]any); ok {
		return items[:min(length, len(items))], nil
	}
	text, ok := editable(target)
	if !ok {
		return nil, fmt.Errorf("%w: truncate needs a string or a list", ErrDelta)
	}
	text.truncate(length)
	return text, nil
}

func patch(target, v any) (any, error) {
	steps, ok := v.([]any)
	if !ok {
		return nil, fmt.Errorf("%w: patch has no list of steps", ErrDelta)
	}
	for _, step := range steps {
		var err error
		if target, err = change(target, str(step, "p"), str(step, "o"), get(step, "v")); err != nil {
			return nil, err
		}
	}
	return target, nil
}
