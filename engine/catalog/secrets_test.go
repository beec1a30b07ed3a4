package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func TestAProgramIsNamedOnlyFromWhatMaskingKeeps(t *testing.T) {
	c := builtIn(t)
	for _, line := range []string{
		"npx --token swordfish srv", "node --password swordfish", "uvx --api-key swordfish srv", "python3 --password /swordfish.py",
		"npm --token swordfish run dev", "env --token swordfish", "java -jar --password swordfish", "sshpass -p swordfish ssh host",
		"sh -c npx·--token·swordfish·srv", "sh --password swordfish", "npx swordfish1234abc", "srv swordfish1234abc",
	} {
		if p := c.Identify("", split(line)); strings.Contains(fmt.Sprint(p), "swordfish") {
			t.Errorf("%s gave %+v", line, p)
		}
	}
	if p := c.Identify("", split("srv Hunter1234abc")); p.Name != "srv" {
		t.Errorf("the name is %q", p.Name)
	}
}
