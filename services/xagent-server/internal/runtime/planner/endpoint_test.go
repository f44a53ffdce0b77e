package planner

import (
	"strings"
	"testing"
)

func TestWhichHostsGetTheResponsesAPI(t *testing.T) {
	const chat, azure = "", "https://r.openai.azure.com/openai/v1/ "
	for base, want := range map[string]string{
		"":                                    "https://api.openai.com/v1/ m",
		"API.openai.com/v1/chat/completions":  "https://api.openai.com/v1/ m",
		"https://eu.api.openai.com/v1":        "https://eu.api.openai.com/v1/ m",
		"https://relay.test/v1/responses?a=1": "https://relay.test/v1/ m a=1",
		"r.openai.azure.com":                  azure + "m",
		"r.openai.azure.com/openai/v1/":       azure + "m",
		"r.openai.azure.com/openai/responses?api-version=2025-04-01-preview":              azure + "m",
		"r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21": azure + "d",

		"r.cognitiveservices.azure.com/openai/v1":        "https://r.cognitiveservices.azure.com/openai/v1/ m",
		"r.services.ai.azure.com/api/projects/p/openai/": "https://r.services.ai.azure.com/api/projects/p/openai/v1/ m",
		"r.openai.azure.cn":                              "https://r.openai.azure.cn/openai/v1/ m",

		"r.services.ai.azure.com/models":         chat,
		"vm.eastus.cloudapp.azure.com/openai/v1": chat,
		"api.openai.com.relay.test/v1":           chat,
		"notopenai.com/v1":                       chat,
		"api.groq.com/openai/v1":                 chat,
		"localhost:11434/v1":                     chat,
	} {
		to, err := parseEndpoint(providerOpenAI, base, "")
		equal(t, base, err, nil)
		got := chat
		if to.responses {
			at, model := to.forResponses("m")
			got = strings.TrimSpace(at.base.String() + " " + model + " " + at.query.Encode())
		}
		equal(t, base, got, want)
	}
}
