// Package shop uses its catalog in right and wrong ways, for the test of CheckSource.
package shop

import "github.com/xagent-fleet/xagent/pkg/locale"

type order struct {
	Item string `jsonschema:"What to buy."`
}

var states = map[bool]locale.Code{true: "shop.in_a_table", false: "shop.misspelt"}

func texts(catalog *locale.Catalog, o order) []string {
	return []string{
		"shop.forgotten",
		catalog.English("shop.sold_out", o.Item),
		catalog.In(locale.Chinese, "shop.sold_out"),
		catalog.English("shop.reordered", o.Item, 2),
		catalog.English("shop.mismatched", o.Item, 2),
	}
}
