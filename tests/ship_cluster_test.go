package tests

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/testbed/postgres"
	"github.com/xagent-fleet/xagent/tests/harness"
	"go.yaml.in/yaml/v3"
)

// shipObject is what the tests read of any object of the manifests.
type shipObject struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Selector map[string]any
		Strategy struct{ Type string }
		Ports    []struct {
			Port       int
			TargetPort string `yaml:"targetPort"`
		}
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     shipPod
		}
	}
}

type shipPod struct {
	Security   map[string]any `yaml:"securityContext"`
	Containers []shipContainer
	Volumes    []shipVolume
}

type shipContainer struct {
	Args []string
	Env  []struct {
		Name, Value string
		From        struct {
			Ref struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name string
		Port int `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   *shipProbe `yaml:"startupProbe"`
	Readiness *shipProbe `yaml:"readinessProbe"`
	Liveness  *shipProbe `yaml:"livenessProbe"`
}

type shipProbe struct {
	Exec struct{ Command []string }
	HTTP struct{ Path, Scheme string } `yaml:"httpGet"`
}

type shipVolume struct {
	Name      string
	ConfigMap struct{ Name string } `yaml:"configMap"`
	Secret    struct {
		Name  string `yaml:"secretName"`
		Items []struct{ Key, Path string }
	}
}

// shipCluster runs the rendered manifests' pods as processes. A folder stands for each pod's
// file system, and a port of localhost for each Service.
type shipCluster struct {
	t          *testing.T
	repository string
	// objects are by kind and name, and workloads by their name without "xagent-".
	objects, workloads map[string]shipObject
	// moves are pairs of a Service's address and that of the process in its place.
	moves []string
}

func shipRender(t *testing.T, repository string) *shipCluster {
	c := &shipCluster{
		t:          t,
		repository: repository,
		objects:    map[string]shipObject{},
		workloads:  map[string]shipObject{},
	}
	c.apply(shipRun(t, repository, shipTool(t, "kustomize"), "build", "deploy/kubernetes"))
	c.applySecrets()
	return c
}

func (c *shipCluster) applySecrets(args ...string) {
	script := append([]string{"deploy/kubernetes/secrets.sh"}, args...)
	defaults := []string{"XAGENT_DATABASE_URL=", "XAGENT_NAMESPACE="}
	c.apply(shipOutput(c.t, shipCommand(c.repository, defaults, script...)))
}

func (c *shipCluster) apply(manifests string) {
	for text := range strings.SplitSeq(manifests, "\n---\n") {
		var o shipObject
		harness.Must(c.t, yaml.Unmarshal([]byte(text), &o))
		c.objects[o.Kind+"/"+o.Metadata.Name] = o
		if o.Kind == "Deployment" || o.Kind == "StatefulSet" {
			c.workloads[strings.TrimPrefix(o.Metadata.Name, "xagent-")] = o
		}
	}
}

func (c *shipCluster) container(name string) shipContainer {
	return c.workloads[name].Spec.Template.Spec.Containers[0]
}

func (c *shipCluster) reveal(secret, key string) string {
	c.t.Helper()
	value, err := base64.StdEncoding.DecodeString(c.objects["Secret/"+secret].Data[key])
	if err != nil || len(value) == 0 {
		c.t.Fatalf("the Secret %s has no %s: %v", secret, key, err)
	}
	return string(value)
}

// files returns what a pod's ConfigMaps and Secrets put into it, by path.
func (c *shipCluster) files(name string) map[string]string {
	files := map[string]string{}
	volumes := c.workloads[name].Spec.Template.Spec.Volumes
	for _, mount := range c.container(name).Mounts {
		i := slices.IndexFunc(volumes, func(v shipVolume) bool { return v.Name == mount.Name })
		if i < 0 {
			continue // a claim, which starts empty
		}
		for file, content := range c.objects["ConfigMap/"+volumes[i].ConfigMap.Name].Data {
			files[mount.Path+"/"+file] = content
		}
		secret := volumes[i].Secret
		for _, item := range secret.Items {
			files[mount.Path+"/"+item.Path] = c.reveal(secret.Name, item.Key)
		}
		if len(secret.Items) > 0 {
			continue
		}
		for key := range c.objects["Secret/"+secret.Name].Data {
			files[mount.Path+"/"+key] = c.reveal(secret.Name, key)
		}
	}
	return files
}

func (c *shipCluster) expose(name string, port string) {
	servicePort := c.objects["Service/xagent-"+name].Spec.Ports[0].Port
	c.moves = append(c.moves, "xagent-"+name+":"+strconv.Itoa(servicePort), "localhost:"+port)
}

// startPostgres gives a real PostgreSQL the pod's arguments and files, and the account that the image would make.
func (c *shipCluster) startPostgres() *postgres.Server {
	t := c.t
	pg, err := postgres.Start()
	harness.Must(t, err)
	t.Cleanup(pg.Stop)
	pg.Exec(t, "postgres", "CREATE USER xagent PASSWORD '"+c.reveal("xagent", "postgres-password")+"'")
	pg.Exec(t, "postgres", "CREATE DATABASE xagent OWNER xagent")
	files := c.files("postgres")
	for _, arg := range c.container("postgres").Args {
		setting, value, isSetting := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if content, isFile := files[value]; isFile {
			value = pg.WriteFile(t, filepath.Base(value), content)
		}
		if isSetting {
			pg.Exec(t, "postgres", "ALTER SYSTEM SET "+setting+" = '"+value+"'")
		}
	}
	pg.Exec(t, "postgres", "SELECT pg_reload_conf()")
	c.expose("postgres", strconv.Itoa(pg.Port))
	return pg
}

// mount lays out a pod's files in its process's folder, and returns what moves the pod's paths and hosts there.
func (c *shipCluster) mount(name string, p *harness.Process) *strings.Replacer {
	local := strings.NewReplacer(append([]string{"/run/", p.Dir + "/run/"}, c.moves...)...)
	for path, content := range c.files(name) {
		// The image works in /etc/xagent.
		shipWrite(c.t, p.Dir+strings.TrimPrefix(path, "/etc/xagent"), local.Replace(content), 0)
	}
	return local
}

// start runs a pod, which finds the pods that were started before it.
func (c *shipCluster) start(name string, env ...string) *harness.Process {
	container := c.container(name)
	service, command := name, "start"
	if len(container.Args) > 0 {
		service, command = "server", container.Args[0]
	}
	p := harness.NewProcess(c.t, harness.Binary(c.t, service), command)
	local := c.mount(name, p)
	p.Env = append(env, "XAGENT_ADDR="+p.Addr)
	for _, v := range container.Env {
		if v.From.Ref.Key != "" {
			v.Value = c.reveal(v.From.Ref.Name, v.From.Ref.Key)
		}
		p.Env = append(p.Env, v.Name+"="+local.Replace(v.Value))
	}
	p.Start()
	if strings.Contains(p.Log(), "unknown") {
		c.t.Errorf("%s has an unknown setting: %s", name, p.Log())
	}
	c.expose(name, strings.TrimPrefix(p.Addr, "127.0.0.1:"))
	return p
}
