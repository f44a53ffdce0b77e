package planner

import (
	"maps"
	"net/url"
	"strings"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
)

// endpoint is where a model is asked, and with which key.
type endpoint struct {
	base  url.URL // ends in a slash, and has no query
	query url.Values
	key   string
	// responses means that the Responses API is the first to try here.
	responses bool
}

var defaultBase = map[string]string{
	providerOpenAI:    "https://api.openai.com/v1",
	providerAnthropic: "https://api.anthropic.com",
}

// parseEndpoint takes a base URL and a key as people paste them.
func parseEndpoint(provider, base, key string) (endpoint, error) {
	key = withoutBearer(tidy(key))
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return endpoint{}, permanent("planner.bad_key")
	}
	if tidy(base) == "" {
		base = defaultBase[provider]
	}
	u, err := core.ParseModelURL(tidy(base))
	if err != nil {
		return endpoint{}, permanent("planner.bad_url")
	}
	to := endpoint{base: url.URL{Scheme: u.Scheme, Host: u.Host}, query: u.Query(), key: key}
	if provider == providerAnthropic {
		to.base.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/messages"), "/v1") + "/"
		return to, nil
	}
	path := strings.TrimSuffix(u.Path, "/chat/completions")
	path, namesResponses := strings.CutSuffix(path, "/responses")
	if path == "" && to.onAzure() {
		path = "/openai/v1"
	}
	to.base.Path = path + "/"
	// Azure has other makers' models under other paths.
	openAIOnAzure := to.onAzure() && strings.Contains(to.base.Path, "/openai/")
	to.responses = namesResponses || to.hostIn("openai.com") || openAIOnAzure
	return to, nil
}

// withoutBearer takes the key out of a value that was copied from an Authorization header.
func withoutBearer(key string) string {
	scheme, rest, found := strings.Cut(key, " ")
	if found && strings.EqualFold(scheme, "bearer") {
		return tidy(rest)
	}
	return key
}

// hostIn reports whether the endpoint is in one of the domains.
func (e endpoint) hostIn(domains ...string) bool {
	for _, d := range domains {
		if strings.HasSuffix("."+strings.TrimSuffix(e.base.Hostname(), "."), "."+d) {
			return true
		}
	}
	return false
}

// onAzure reports whether the host is one of Azure's model service. A customer's own machine there is not.
func (e endpoint) onAzure() bool {
	for _, cloud := range []string{"azure.com", "azure.us", "azure.cn"} {
		if e.hostIn("openai."+cloud, "cognitiveservices."+cloud, "services.ai."+cloud) {
			return true
		}
	}
	return e.hostIn("api.cognitive.microsoft.com")
}

// azureDeployments is in the path of Azure's dated APIs, before the name of a deployment.
const azureDeployments = "/openai/deployments/"

// forResponses returns where the Responses API is, and what it calls the model.
// Azure has it under /openai/v1, with no deployment in the path and no date in the query.
func (e endpoint) forResponses(model string) (endpoint, string) {
	root, deployment, dated := strings.Cut(e.base.Path, azureDeployments)
	switch {
	case dated:
		model = strings.TrimSuffix(deployment, "/")
	case e.onAzure():
		root, _, _ = strings.Cut(e.base.Path, "/openai/")
	default:
		return e, model
	}
	e.base.Path = root + "/openai/v1/"
	e.query = maps.Clone(e.query)
	e.query.Del("api-version")
	return e, model
}

// selfHosted reports whether this looks like a server of one's own. Plain http is the mark of that.
func (e endpoint) selfHosted() bool { return e.base.Scheme == "http" }
