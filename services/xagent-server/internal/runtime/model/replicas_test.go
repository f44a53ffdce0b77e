package model

import (
	"errors"
	"fmt"
	"testing"

	"github.com/xagent-fleet/xagent/services/xagent-server/internal/core"
	"github.com/xagent-fleet/xagent/services/xagent-server/internal/storage/storagetest"
)

func TestTwoReplicasKeepOneDefaultModel(t *testing.T) {
	stores := storagetest.Replicas(t, storagetest.Postgres(t))
	services := [2]*Service{{store: stores[0]}, {store: stores[1]}}
	race := func(what string, change func(replica int) error) {
		t.Helper()
		errs := storagetest.OnEachReplica(change)
		if err := errors.Join(errs[:]...); err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		if count := countDefaults(t, services[0]); count != 1 {
			t.Fatalf("%s: %d models are the default", what, count)
		}
	}

	var models [2]core.Model
	race("each adds a first model", func(i int) (err error) {
		models[i], err = services[i].Save(t.Context(), core.Operator, core.Model{Name: fmt.Sprint("first", i)})
		return err
	})
	for round := range 5 {
		race("each adds a default", func(i int) (err error) {
			added := core.Model{Name: fmt.Sprint("model", round, i), Default: true}
			models[i], err = services[i].Save(t.Context(), core.Operator, added)
			return err
		})
		race("each uses its own", func(i int) error {
			return services[i].Use(t.Context(), core.Operator, models[i].ID)
		})
		race("each deletes its own", func(i int) error {
			_, err := services[i].Delete(t.Context(), core.Operator, models[i].ID)
			return err
		})
	}
}

func countDefaults(t *testing.T, svc *Service) int {
	t.Helper()
	all, err := svc.List(t.Context(), core.Operator)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, m := range all {
		if m.Default {
			count++
		}
	}
	return count
}
