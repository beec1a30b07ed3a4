package login

import (
	"os"
	"path/filepath"
	"testing"
)

func TestForFindsTheUnit(t *testing.T) {
	unit := scratchEntry(t, Systemd, "home")
	if got := For(unit.Paths, unit.Executable).Method; got != Autostart {
		t.Errorf("with no unit, the method is %s", got)
	}
	must(t, unit.Write())
	if got := For(unit.Paths, unit.Executable).Method; got != Systemd {
		t.Errorf("with a unit that is switched off, the method is %s", got)
	}
}

func TestTheDesktopEntryIsValid(t *testing.T) {
	for _, home := range awkwardHomes {
		e := scratchEntry(t, Autostart, home)
		must(t, e.Set(true))
		if complaints := output(t, nil, "desktop-file-validate", e.File()); complaints != "" {
			t.Error(complaints)
		}
	}
}

// systemd-analyze reads files and talks to no manager. It also checks that the program exists under the name it read.
func TestTheUnitIsValid(t *testing.T) {
	for _, home := range awkwardHomes {
		e := scratchEntry(t, Systemd, home)
		must(t, e.Set(true))
		must(t, os.WriteFile(e.Executable, nil, 0o755))
		scratch := t.TempDir()
		must(t, os.Rename(e.File(), filepath.Join(scratch, Unit)))
		env := []string{"HOME=" + scratch, "XDG_CONFIG_HOME=" + scratch, "XDG_RUNTIME_DIR=" + scratch, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + scratch + "/none"}
		if complaints := output(t, env, "systemd-analyze", "--user", "verify", filepath.Join(scratch, Unit)); complaints != "" {
			t.Errorf("%s: %s", home, complaints)
		}
	}
}
