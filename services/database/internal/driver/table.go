package driver

// Table is a table or a view.
type Table struct {
	// ID is the engine's own handle, and Qualified the name with its schema, if it has one.
	ID        string `json:"-"`
	Qualified string `json:"-"`
	// Name is what a statement would call it.
	Name        string        `json:"name"`
	Kind        string        `json:"kind"`
	Comment     string        `json:"comment,omitempty"`
	Columns     []TableColumn `json:"columns,omitempty"`
	PrimaryKey  []string      `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey  `json:"foreign_keys,omitempty"`
	Indexes     []Index       `json:"indexes,omitempty"`
	// Constraints has the CHECK and EXCLUDE constraints.
	Constraints []string `json:"constraints,omitempty"`
	// Server is where a foreign table is.
	Server string `json:"server,omitempty"`
	Note   string `json:"note,omitempty"`

	PartitionBy    string   `json:"partition_by,omitempty"`
	PartitionOf    string   `json:"partition_of,omitempty"`
	PartitionBound string   `json:"partition_bound,omitempty"`
	Inherits       []string `json:"inherits,omitempty"`
	// ChildCount counts the partitions or the tables that inherit from this one. Children names the first few.
	ChildCount int      `json:"child_count,omitempty"`
	Children   []string `json:"children,omitempty"`

	// These are filled in only for a table that is described alone.
	Definition   string   `json:"definition,omitempty"`
	ReferencedBy []string `json:"referenced_by,omitempty"`
	Triggers     []string `json:"triggers,omitempty"`
	Policies     []string `json:"policies,omitempty"`
}

// Parents names the tables that this one is a partition of, or inherits from.
func (t Table) Parents() []string {
	if t.PartitionOf != "" {
		return []string{t.PartitionOf}
	}
	return t.Inherits
}

// TableColumn is a column of a table.
type TableColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	Default  string `json:"default,omitempty"`
	Comment  string `json:"comment,omitempty"`
	// TypeDefinition spells out a domain or a composite type.
	TypeDefinition string `json:"type_definition,omitempty"`
	// Collation is set if it is not the usual one.
	Collation string `json:"collation,omitempty"`
	// Unreadable marks a column that the account may only write.
	Unreadable bool `json:"unreadable,omitempty"`
}

// ForeignKey points from columns of a table to those of another.
type ForeignKey struct {
	Columns           []string `json:"columns"`
	References        string   `json:"references"`
	ReferencedColumns []string `json:"referenced_columns"`
	// OnDelete and OnUpdate are empty if the change is refused.
	OnDelete string `json:"on_delete,omitempty"`
	OnUpdate string `json:"on_update,omitempty"`
	// OnlyOn is set, as in "2 of 3 partitions", if the key is not the table's own.
	OnlyOn string `json:"only_on,omitempty"`
}

// Index is an index other than the table's own primary key.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
	Where   string   `json:"where,omitempty"`
	Include []string `json:"include,omitempty"`
	// Method is empty for a B-tree.
	Method string `json:"method,omitempty"`
	// Invalid marks an index whose building failed or has not ended.
	Invalid bool `json:"invalid,omitempty"`
	// Primary marks the primary key of partitions or child tables. OnlyOn is as in a ForeignKey.
	Primary bool   `json:"primary,omitempty"`
	OnlyOn  string `json:"only_on,omitempty"`
}
