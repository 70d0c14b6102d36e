package schema

// A Problem is one way in which a value fails its schema.
type Problem struct {
	Path    string `json:"path"`    // JSON Pointer of the value at fault; for a missing member, where it belongs
	Message string `json:"message"` // short and exact, for a model or a person
	Keyword string `json:"-"`       // the schema keyword that failed, such as "required"
}
