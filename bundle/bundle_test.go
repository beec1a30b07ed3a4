package bundle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratchApp(t *testing.T) App {
	app := App{ID: "com.example.reaper", Version: "1.2.0-3-gabc1234-dirty", Template: "../Info.plist.tmpl", Programs: t.TempDir()}
	for _, name := range programs {
		must(t, writeFile(filepath.Join(app.Programs, name), []byte(name), 0o700))
	}
	return app
}

// describeArchive reads an archive, and the plist and icon in it, with parsers that share nothing with the writers.
const describeArchive = `import plistlib, struct, sys, tarfile
archive = tarfile.open(sys.argv[1])
for member in archive:
    if not member.isdir():
        print(member.name, oct(member.mode), member.uid, member.linkname)
    if member.name.endswith("Info.plist"):
        for key, value in plistlib.load(archive.extractfile(member)).items():
            print(f"{key}={value!r}")
    if member.name.endswith(".icns"):
        family = archive.extractfile(member).read()
        assert struct.unpack_from(">4sI", family) == (b"icns", len(family))
        at = 8
        while at < len(family):
            kind, length, magic, width, height = struct.unpack_from(">4sI4s12xII", family, at)
            print(kind.decode(), magic[1:].decode(), width, height)
            at += length
        assert at == len(family)
`

func wantInArchive(t *testing.T, release Release, want ...string) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	folder := filepath.Join(t.TempDir(), "a [dist] folder")
	path, err := release.Archive(folder)
	must(t, errors.Join(err, WriteChecksums(folder)))
	name := "agent-reaper_" + release.App.Version + "_" + release.OS + "_" + release.Arch

	archive, _ := os.ReadFile(path)
	if sums, _ := os.ReadFile(filepath.Join(folder, "checksums.txt")); string(sums) != fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name) {
		t.Errorf("the checksums are %q", sums)
	}
	printed, err := exec.Command("python3", "-c", describeArchive, path).CombinedOutput()
	lines := strings.Split(strings.ReplaceAll(string(printed), name+"/", "./"), "\n")
	for _, line := range want {
		if err != nil || !slices.Contains(lines, line) {
			t.Fatalf("no %q (%v) in:\n%s", line, err, printed)
		}
	}
}

func TestTheLinuxArchive(t *testing.T) {
	wantInArchive(t, Release{App: scratchApp(t), OS: "linux", Arch: "amd64", Documents: []string{"../LICENSE"}},
		"./LICENSE 0o644 0 ", "./agent-reaper 0o755 0 ", "./reap 0o755 0 ")
}

func TestTheMacArchive(t *testing.T) {
	// What signing adds to the app must be in the archive.
	signer := Signer{Run: func(_ string, args ...string) error {
		if app := args[len(args)-1]; strings.HasSuffix(app, AppName) {
			return writeFile(app+"/Contents/_CodeSignature/CodeResources", nil, 0o644)
		}
		return nil
	}}
	const contents = "./Agent Reaper.app/Contents/"
	wantInArchive(t, Release{App: scratchApp(t), OS: "darwin", Arch: "arm64", Signer: signer},
		contents+"MacOS/agent-reaper 0o755 0 ", contents+"MacOS/reap 0o755 0 ", contents+"Resources/AppIcon.icns 0o644 0 ",
		contents+"_CodeSignature/CodeResources 0o644 0 ", "./reap 0o755 0 Agent Reaper.app/Contents/MacOS/reap",
		"CFBundleExecutable='agent-reaper'", "CFBundleIconFile='AppIcon'", "CFBundleIdentifier='com.example.reaper'",
		"CFBundleShortVersionString='1.2.0'", "LSUIElement=True", "LSMinimumSystemVersion='13.0'",
		"NSAppleEventsUsageDescription='Agent Reaper selects the tab that an agent runs in, when you go to that agent.'",
		"ic11 PNG 32 32", "ic12 PNG 64 64", "ic07 PNG 128 128", "ic13 PNG 256 256", "ic14 PNG 512 512", "ic10 PNG 1024 1024")
}

func TestReleaseNumbers(t *testing.T) {
	for version, want := range map[string]string{"1.2.0": "1.2.0", "2.0-rc1": "2.0", "dev": "0.0.0", "1234567": "0.0.0"} {
		if got := (App{Version: version}).Release(); got != want {
			t.Errorf("%s is release %s, want %s", version, got, want)
		}
	}
}

func TestWhatWouldBreakThePlistIsRefused(t *testing.T) {
	for _, change := range []func(*App){
		func(a *App) { a.ID = "" },
		func(a *App) { a.ID = "com.example.</string>" },
		func(a *App) { a.Version = "1&2" },
	} {
		app := scratchApp(t)
		change(&app)
		if _, err := app.Assemble(t.TempDir()); err == nil {
			t.Errorf("%+v was accepted", app)
		}
	}
}

func TestSealing(t *testing.T) {
	const (
		hardened = "codesign --force --sign Jo --options runtime --timestamp "
		reap     = "--identifier id.reap A.app/Contents/MacOS/reap\n"
		verify   = "--identifier id A.app\ncodesign --verify --strict --deep A.app\n"
	)
	for _, c := range []struct{ identity, profile, arch, want string }{
		{"", "", "amd64", "codesign --force --sign - " + reap + "codesign --force --sign - " + verify},
		{"Jo", "", "amd64", hardened + reap + hardened + "--entitlements entitlements-intel.plist " + verify},
		{"Jo", "notary", "arm64", hardened + reap + hardened + "--entitlements entitlements.plist " + verify +
			"ditto -c -k --keepParent A.app upload.zip\n" +
			"xcrun notarytool submit upload.zip --keychain-profile notary --wait\nxcrun stapler staple A.app\nspctl --assess --type execute A.app\n"},
		{"", "notary", "arm64", ""},
	} {
		var ran string
		err := Signer{c.identity, c.profile, func(program string, args ...string) error {
			ran += program + " " + strings.Join(args, " ") + "\n"
			return nil
		}}.Seal("A.app", "id", c.arch)
		if ran = regexp.MustCompile(` /.*agent-reaper-sign\d+/`).ReplaceAllString(ran, " "); ran != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v ran (%v):\n%s", c, err, ran)
		}
	}
	failure := errors.New("invalid signature")
	if err := (Signer{Run: func(string, ...string) error { return failure }}).Seal("A.app", "id", "arm64"); !errors.Is(err, failure) {
		t.Errorf("a failure of codesign became %v", err)
	}
}

func TestTheFormulaNamesTheGivenRepository(t *testing.T) {
	folder := t.TempDir()
	must(t, Formula{Repository: "https://example.com/jo/reaper.git", Tag: "v1.2.0", Commit: "abc", BundleID: "com.example.reaper"}.Write(folder))
	formula, _ := os.ReadFile(filepath.Join(folder, "agent-reaper.rb"))
	for _, want := range []string{`homepage "https://example.com/jo/reaper"`, `url "https://example.com/jo/reaper.git"`, `"v1.2.0"`, `revision: "abc"`} {
		if !strings.Contains(string(formula), want) {
			t.Errorf("no %s in:\n%s", want, formula)
		}
	}
	for _, bad := range []Formula{{Repository: "git@example.com:jo/reaper", Tag: "v1", Commit: "abc"}, {Repository: "https://example.com/jo/reaper", Commit: "abc"}} {
		if bad.Write(folder) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}
