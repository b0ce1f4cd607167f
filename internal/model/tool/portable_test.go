package tool

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"testing"
)

// keywordsOf holds, for each type, the keywords beside type and description that Gemini's schemas have for it.
var keywordsOf = map[string][]string{
	"object":  {"properties", "required"},
	"array":   {"items", "minItems", "maxItems"},
	"string":  {"enum", "maxLength"},
	"integer": {"minimum", "maximum"},
	"number":  {"minimum", "maximum"},
	"boolean": {},
}

// portableName is what all of Gemini, OpenAI and Anthropic take as the name of a tool or an argument.
var portableName = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)

type rawSchema = map[string]any

// unportable returns what some model's API rejects in an input schema. One such fault
// fails every request of a conversation, whether or not the tool is called.
func unportable(t *testing.T, text string) []string {
	t.Helper()
	var root rawSchema
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	if root["type"] != "object" {
		return []string{"the top level is not one object"}
	}
	return faultsIn("$", root)
}

func faultsIn(path string, schema rawSchema) []string {
	var faults []string
	if branches, isUnion := schema["anyOf"].([]any); isUnion {
		if len(schema) > 1 {
			faults = append(faults, path+": anyOf does not stand alone")
		}
		for _, branch := range branches {
			faults = append(faults, faultsIn(path, branch.(rawSchema))...)
		}
		return faults
	}

	typeName, _ := schema["type"].(string)
	keywords, isOneType := keywordsOf[typeName]
	if !isOneType {
		return []string{path + ": it does not have exactly one type"}
	}
	for keyword := range maps.Keys(schema) {
		if keyword != "type" && keyword != "description" && !slices.Contains(keywords, keyword) {
			faults = append(faults, path+": it has "+keyword)
		}
	}
	switch typeName {
	case "array":
		items, _ := schema["items"].(rawSchema)
		faults = append(faults, faultsIn(path+"[]", items)...)
	case "object":
		faults = append(faults, faultsInObject(path, schema)...)
	}
	return faults
}

func faultsInObject(path string, schema rawSchema) []string {
	var faults []string
	properties, _ := schema["properties"].(rawSchema)
	if len(properties) == 0 {
		faults = append(faults, path+": it has no properties")
	}
	for name, property := range properties {
		if !portableName.MatchString(name) {
			faults = append(faults, path+": the name "+name+" is not portable")
		}
		faults = append(faults, faultsIn(path+"."+name, property.(rawSchema))...)
	}
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if properties[name.(string)] == nil {
			faults = append(faults, path+": it requires what it does not list")
		}
	}
	return faults
}

func TestEveryClientTakesEveryTool(t *testing.T) {
	const maxDescription = 1024 // OpenAI's limit
	for _, spec := range All() {
		for _, fault := range unportable(t, spec.InputSchema) {
			t.Errorf("%s: %s", spec.Name, fault)
		}
		if !portableName.MatchString(string(spec.Name)) || len(spec.Description) > maxDescription {
			t.Errorf("%s has a description of %d bytes, or a name that is not portable", spec.Name, len(spec.Description))
		}
	}
}

func TestEachRuleOfPortabilityCanFail(t *testing.T) {
	with := func(property string) string { return `{"type": "object", "properties": {"a": ` + property + `}}` }
	for _, schema := range []string{
		releasedSchema(t, "search.input"),
		`{"anyOf": [` + with(`{"type": "string"}`) + `]}`,
		`{"type": "object", "oneOf": [], "properties": {"a": {"type": "string"}}}`,
		`{"type": "object", "properties": {"a": {"type": "string"}}, "required": ["b"]}`,
		`{"type": "object", "properties": {"a b": {"type": "string"}}}`,
		with(`{"type": ["string", "array"], "items": {"type": "string"}}`),
		with(`{"type": "string", "items": {"type": "string"}}`),
		with(`{"type": "array"}`),
		with(`{"type": "object"}`),
		with(`{"type": "integer", "enum": [1]}`),
		with(`{"anyOf": [{"type": "string"}], "description": "A word."}`),
		with(`{"anyOf": [{"type": "array"}]}`),
		with(`{"$ref": "#"}`),
	} {
		if len(unportable(t, schema)) == 0 {
			t.Errorf("no fault is found in %s", schema)
		}
	}
}
