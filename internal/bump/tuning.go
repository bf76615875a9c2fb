package bump

import "encoding/json"

// A Tuning is a change of a launch's flags and variables. It is JSON, so that targets can be compared and stored.
type Tuning string

// A Setting is one flag, with its dashes, or one variable.
type Setting struct {
	Name      string `json:"name"`
	Value     string `json:"value,omitempty"`
	IsRemoved bool   `json:"removed,omitempty"`
}

// TuningOf is empty without settings.
func TuningOf(settings []Setting) Tuning {
	if len(settings) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(settings) // Strings cannot fail.
	return Tuning(encoded)
}

// Settings returns none for a tuning that somebody has damaged.
func (t Tuning) Settings() (settings []Setting) {
	if json.Unmarshal([]byte(t), &settings) != nil {
		return nil
	}
	return settings
}

// Of returns a target with the tuning.
func (t Tuning) Of(target Target) Target {
	target.Tuning = t
	return target
}

// A Mend is what a person has changed in the launches of a pull request.
type Mend struct {
	Diff   string
	Tuning Tuning // Empty if they changed anything but flags and variables.
}
