package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func TestClientsCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"docker run -i --rm mcp/git --repo -x":                                "run: mcp/git [--repo -x] i=true t=false rm=true map[]",
		"/usr/bin/docker -H unix:///s container run -ite A=1 -eB=2 -e C img":  "unix:///s run: img [] i=true t=true rm=false map[A:1 B:2]",
		"docker --context=colima run --name n -v /a:/b --init --rm=false img": "colima run: img [] i=false t=false rm=false map[]",
		"podman run --env=A=1 -e A=2 --interactive -- img sh":                 "run: img [sh] i=true t=false rm=false map[A:2]",
		"docker run -dit img":                    "run",
		"docker run --detach=false -i=false img": "run: img [] i=false t=false rm=false map[]",
		"docker run -e":                          "run",
		"docker compose -f x.yml up":             "compose up",
		"docker-compose compose run web":         "compose run",
		"docker-compose -p shop up":              "compose up",
		"podman system service --time 0":         "system service",
		"docker":                                 "",
	} {
		c := ClientOf(strings.Fields(line))
		got := strings.TrimSpace(c.Host + c.Context + " " + c.Command)
		if r := c.Run; r != nil {
			got += fmt.Sprintf(": %s %v i=%v t=%v rm=%v %v", r.Image, r.Cmd, r.Interactive, r.Terminal, r.Remove, r.Env)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestImagesAreComparedAsPodmanWritesThem(t *testing.T) {
	if !SameImage("mcp/git", "docker.io/mcp/git:latest") || SameImage("git", "mcp/gogit") || SameImage("git:1", "git:2") {
		t.Error("the names are compared wrongly")
	}
}
