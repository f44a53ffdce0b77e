package console

// Route describes a route to the tests of the package's outside.
type Route struct {
	Pattern              string
	Open, ForAdmin, Live bool
}

func Routes() (all []Route) {
	for _, rt := range routes() {
		all = append(all, Route{rt.pattern, rt.access == anyone, rt.access == admins, rt.live})
	}
	return all
}

var FormToken = formToken
