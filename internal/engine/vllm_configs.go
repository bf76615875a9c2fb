package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

// A configReader makes flags of the fields of vLLM's config classes, as its get_kwargs does.
type configReader struct {
	*reader
	making     python.Body // That function.
	isFamiliar bool        // It tells types apart only in ways that we know.
	forbids    bool        // @config makes an unknown key an error.

	classes map[string]string                   // x_kwargs = get_kwargs(Class)
	aliases map[string]python.Tokens            // y = x_kwargs["field"]
	changes map[string]map[string]python.Tokens // x_kwargs["field"]["type"] = …, by field.
}

var familiarTest = regexp.MustCompile(`^(el)?if[ (]*(contains_type\(type_hints,(bool|Literal|tuple|list|set|int|float|dict|str)\)|type_hints==\{bool,str,type\(None\)\}|type\(None\)in type_hints)`)

func newConfigReader(r *reader) *configReader {
	c := &configReader{
		reader: r, making: r.Bodies("_compute_kwargs", "get_kwargs"), forbids: slices.Contains(r.Bodies("config").Strings(), "forbid"),
		classes: map[string]string{}, aliases: map[string]python.Tokens{}, changes: map[string]map[string]python.Tokens{},
	}
	c.isFamiliar = !slices.ContainsFunc(c.making, func(s python.Statement) bool {
		return (s.Tokens.Starts("if") || s.Tokens.Starts("elif")) && s.Tokens.Has("type_hints") && !familiarTest.MatchString(s.Tokens.String())
	})
	for _, s := range r.Statements {
		c.noteChange(s.Tokens)
	}
	return c
}

func (c *configReader) noteChange(t python.Tokens) {
	isDeleted := t.Starts("del")
	if isDeleted && len(t) > 1 {
		t = t[1:]
	}
	if alias := c.aliases[t.First()]; alias != nil {
		t = slices.Concat(alias, t[1:])
	}
	target, value := t, python.Tokens{{Text: "None"}}
	if at := slices.Index(t, python.Token{Kind: python.Operator, Text: "="}); at > 0 {
		target, value = t[:at], t[at+1:]
	}
	switch names := target.Strings(); {
	case len(target) == 1 && value.Starts("get_kwargs", "(", ""):
		c.classes[t[0].Text] = value[2].Text
	case len(target) == 1 && len(value) == 4 && c.classes[value.First()] != "":
		c.aliases[t[0].Text] = value
	case len(names) >= 2 && t.Starts("", "[") && strings.HasSuffix(t[0].Text, "kwargs"):
		if c.changes[names[0]] == nil {
			c.changes[names[0]] = map[string]python.Tokens{}
		}
		c.changes[names[0]][names[1]] = value
	}
}

// flagOf reads the **x_kwargs["field"] of a call.
func (c *configReader) flagOf(call python.Call) Flag {
	if len(call.Spread) == 0 {
		return Flag{}
	}
	spread, changes := call.Spread[0], map[string]python.Tokens{}
	if spread.Starts("{", "*", "*") && len(spread.Within()) > 2 {
		for _, entry := range spread.Entries() {
			changes[entry.Key] = entry.Value
		}
		spread = spread.Within().Split(",")[0][2:]
	}
	if alias := c.aliases[spread.First()]; alias != nil {
		spread = alias
	}
	fields, _ := c.Fields(c.classes[spread.First()])
	field, found := lists.Find(fields, func(f python.Field) bool { return f.Name == strings.Join(spread.Strings(), "") })
	if !found || len(call.Spread) > 1 { // In doubt it has a --no- form, so that none is called removed.
		flag := unreadIf(true)
		flag.isNegatable = true
		return flag
	}
	flag := c.fieldFlag(field)
	delete(changes, "default") // It is None, and the config's own still counts.
	return c.withKeywords(flag, changes)
}

// addFrontend adds the flags that are made of a class's fields in a loop.
func (c *configReader) addFrontend() {
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		if !strings.HasSuffix(name, "FrontendArgs") {
			continue
		}
		c.Parts = lists.Add(c.Parts, "FrontendArgs")
		for _, field := range c.Classes[name].Fields {
			flag := c.fieldFlag(field)
			flag.Names = append(c.changes[field.Name]["flags"].Strings(), dashed(field.Name))
			c.add(flag)
		}
	}
}

// alwaysMade matches the configs that every start validates. The others' fields may never be looked at.
var alwaysMade = regexp.MustCompile(`^(Cache|Scheduler|Parallel|Model|Observability|Vllm)Config$`)

func (c *configReader) fieldFlag(field python.Field) Flag {
	all := c.hintsOf(field.Annotation, 0)
	flag := c.inferred(field.Name, all)
	flag.Optional = all.has("none") && !flag.IsSwitch()
	flag.Default, flag.Path = c.valueOf(field.Default, 0), field.Path
	if class := c.classWith(field); alwaysMade.MatchString(class.Name) && !isValidated(class, field) {
		flag.Bounds = boundsOf(field)
	} else if flag.Type == Object && c.configAmong(all) == nil {
		flag.Type = JSON
	}
	if config := c.configAmong(all); config != nil {
		flag.Path, flag.Keys = config.Path, map[string]Key{}
		c.addKeys(&flag, config, "")
	}
	made := flag
	if flag = c.withKeywords(flag, c.changes[field.Name]); made.Type == Object && flag.Type == JSON {
		flag.Type = Object // The config takes nothing else later.
	}
	if !c.isFamiliar && !flag.IsSwitch() {
		flag.Count, flag.Value = AnyNumber, Value{Type: Unread}
	}
	return flag
}

// inferred follows the branches of get_kwargs, in their order.
func (c *configReader) inferred(name string, all hints) Flag {
	collection, isCollection := all.find("tuple", "list", "set")
	isForeign := func(h hint) bool { return !slices.Contains([]string{"None", "dict"}, h.name) }
	switch config := c.configAmong(all); {
	case len(all) == 0:
	case config != nil && len(c.making) > 0 && !c.making.Has("dataclass_cls"):
		return Flag{Value: Value{Type: Unread}}
	case config != nil && all.has("dict"):
		return Flag{Value: Value{Type: Unread}}
	case config != nil:
		return Flag{Value: Value{Type: typeOfClass(config)}}
	case len(all) == 3 && all.has("bool") && all.has("str") && all.has("none") && c.making.Says("type_hints=={bool,str,"):
		return Flag{Count: AtMostOne}
	case all.has("bool"):
		return Flag{Count: None, HasAction: true, isNegatable: true}
	case all.has("literal") && all.has("str") && c.Bodies("literal_to_kwargs").Says(`"metavar"`):
		return Flag{}
	case all.has("literal"):
		return Flag{Value: c.choiceOf(all)}
	case isCollection:
		items := append(collection.arguments.Split(","), nil)[0]
		return Flag{Count: AtLeastOne, Value: c.scalarOf(c.hintsOf(items, 0))}
	case all.has("int"):
		return Flag{Value: Value{Type: c.integerType(name)}}
	case all.has("float"):
		return Flag{Value: Value{Type: Number}}
	case all.has("dict") && slices.ContainsFunc(all, isForeign), all.has("hfoverrides") && c.Functions["union_dict_and_str"]:
		return Flag{Value: Value{Type: ObjectOrText}}
	case all.has("dict") && c.Functions["nullable_kvs"]:
		return Flag{Value: Value{Type: Pairs}}
	case all.has("dict"):
		return Flag{Value: Value{Type: Object}}
	case strings.HasSuffix(all[0].name, "Enum") || strings.HasSuffix(all[0].name, "Methods"):
		return Flag{}
	case all.has("str") || len(all.withoutNone()) == 1 && c.Classes[all[0].name] != nil:
		return Flag{Value: Value{Choices: c.numbersOf(c.Classes[all[0].name])}}
	}
	return Flag{Count: AnyNumber, Value: Value{Type: Unread}} // An alias from elsewhere may be anything.
}

func (c *configReader) integerType(name string) Type {
	switch {
	case !slices.Contains(c.making.Strings(), name):
		return Integer
	case name == "max_model_len" && c.making.Has("human_readable_int_or_auto"):
		return SizeOrAuto
	}
	return Size
}

// numbersOf returns the values of an IntEnum, which the config checks later. The class may be nil.
func (c *configReader) numbersOf(class *python.Class) (numbers []string) {
	if class == nil || !slices.Contains(class.Bases, "IntEnum") {
		return nil
	}
	for _, s := range class.Body {
		if s.Indent == class.Body[0].Indent && s.Tokens.Starts("", "=") {
			numbers = append(numbers, literal(s.Tokens[2:]))
		}
	}
	return numbers
}

// configAmong returns the config class that a type names, if all its fields are known.
func (c *configReader) configAmong(all hints) *python.Class {
	for _, h := range all {
		if _, whole := c.Fields(strings.Trim(h.name, `"`)); whole && strings.Contains(h.name, "Config") {
			return c.Classes[strings.Trim(h.name, `"`)]
		}
	}
	return nil
}

func (c *configReader) classWith(field python.Field) *python.Class {
	for _, class := range c.Classes {
		if slices.ContainsFunc(class.Fields, func(f python.Field) bool { return &f.Annotation[0] == &field.Annotation[0] }) {
			return class
		}
	}
	return &python.Class{}
}

// isValidated reports whether a validator sees a field's value first, and so may turn any value into a good one.
func isValidated(class *python.Class, field python.Field) bool {
	return slices.ContainsFunc(class.Body, func(s python.Statement) bool {
		names := s.Tokens.Strings()
		isFirst := slices.Contains(names, "before") || slices.Contains(names, "plain")
		return s.Tokens.Starts("@") && isFirst && (slices.Contains(names, field.Name) || s.Tokens.Has("model_validator"))
	})
}

// addKeys adds the fields of a config class, and those of the classes in it.
func (c *configReader) addKeys(flag *Flag, config *python.Class, parent string) {
	if c.forbidsUnknownKeys(config) {
		flag.Strict = append(flag.Strict, parent)
	}
	fields, _ := c.Fields(config.Name)
	for _, field := range fields {
		name, all := strings.TrimPrefix(parent+"."+field.Name, "."), c.hintsOf(field.Annotation, 0)
		key := Key{Default: c.valueOf(field.Default, 0)}
		isSkipped := field.Annotation.Has("SkipValidation")
		if !isSkipped && !field.Default.Has("init") && !isValidated(config, field) {
			key.Value = c.keyValue(all)
			key.Bounds = boundsOf(field)
			key.Optional = key.Optional || config.Body.Says(`"`+field.Name+`",`) && config.Body.Says(`mode="wrap"`)
		}
		flag.Keys[name] = key
		if nested := c.configAmong(all); nested != nil && parent == "" && !isSkipped && !all.has("dict") {
			c.addKeys(flag, nested, name)
		}
	}
}

func (c *configReader) keyValue(all hints) Value {
	v, only := Value{Optional: all.has("none")}, all.withoutNone()
	if len(only) != 1 {
		return v
	}
	v.Choices = c.literalsIn(only, 0)
	v.Type = map[string]Type{"int": Integer, "float": Number, "bool": Boolean, "str": String, "list": List, "dict": Object}[strings.ToLower(only[0].name)]
	if c.configAmong(only) != nil {
		v.Type = Object
	}
	return v
}

// forbidsUnknownKeys looks at the class's decorators, and at what @config does in this version.
func (c *configReader) forbidsUnknownKeys(config *python.Class) bool {
	said := config.Decorators.Strings()
	if slices.Contains(said, "ignore") || slices.Contains(said, "allow") {
		return false
	}
	return slices.Contains(said, "forbid") || config.Decorators.Has("config") && c.forbids
}
