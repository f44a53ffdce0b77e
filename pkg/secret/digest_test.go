package secret_test

import (
	"testing"

	"github.com/xagent-fleet/xagent/pkg/secret"
)

func TestDigestDependsOnTheKeyAndTheData(t *testing.T) {
	digest := func(key secret.Value, data string) string {
		sealer, err := secret.NewSealer(key)
		if err != nil {
			t.Fatal(err)
		}
		return sealer.Digest([]byte(data))
	}
	key := secret.Generate()
	first := digest(key, "hunter2")
	if again := digest(key, "hunter2"); again != first {
		t.Errorf("one key and text gave %s and %s", first, again)
	}
	if digest(key, "hunter3") == first || digest(secret.Generate(), "hunter2") == first {
		t.Error("another text or another key gave the same digest")
	}
}
