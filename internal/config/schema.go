package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A schema is as much of JSON Schema as the keys need.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Description string            `json:"description,omitempty"`
	Types       []string          `json:"type,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Const       *bool             `json:"const,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Maximum     *int              `json:"maximum,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	Additional  *bool             `json:"additionalProperties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`

	keys []key // Those of Properties, in order.
}

func schemaOf(keys []key) schema {
	s := schema{Types: []string{"object", "null"}, Additional: new(false), Properties: map[string]schema{}, keys: keys}
	for _, k := range keys {
		k.schema.Description = k.doc
		s.Properties[k.name] = k.schema
		if k.isRequired {
			s.Required = append(s.Required, k.name)
		}
	}
	return s
}

// Schema returns the config's JSON Schema, for editors.
func Schema() []byte {
	root := schemaOf(new(Config).keys())
	root.Dialect, root.Description = "http://json-schema.org/draft-07/schema#", "The settings of imagebump."
	data, _ := json.MarshalIndent(root, "", "  ") // Plain structs cannot fail.
	return append(data, '\n')
}

// Reference returns the manual's table of keys, with the defaults of the preset inferencex-classic.
func Reference() string {
	defaults, _ := merge(presetLayers(Classic)) // A test loads each preset.
	var table strings.Builder
	table.WriteString("| Key | Default | Meaning |\n|---|---|---|\n")
	var list func(prefix string, keys []key)
	list = func(prefix string, keys []key) {
		for _, k := range keys {
			usual := ""
			if setting, isSet := lists.Find(defaults.Settings, func(s Setting) bool { return s.Key == prefix+k.name }); isSet {
				usual = "`" + setting.Value + "`"
			} else if k.isRequired {
				usual = "required"
			}
			fmt.Fprintf(&table, "| `%s%s` | %s | %s |\n", prefix, k.name, usual, k.doc)
			list(prefix+k.name+".", k.schema.keys)
			if k.schema.Items != nil {
				list(prefix+k.name+"[].", k.schema.Items.keys)
			}
		}
	}
	list("", new(Config).keys())
	return table.String()
}
