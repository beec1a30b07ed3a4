package bundle

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// entitlements let the app ask to select a terminal's tab. Without them the hardened runtime refuses in silence.
//
//go:embed entitlements.plist
var entitlements []byte

// intelEntitlements also let libffi, through which AppKit calls Go, make its trampolines. On Apple silicon they are prebuilt.
//
//go:embed entitlements-intel.plist
var intelEntitlements []byte

// Signer signs and notarises the app with Apple's tools.
type Signer struct {
	Identity string // a signing identity in the keychain; none means an ad hoc signature
	Profile  string // a notarytool keychain profile; none means no notarising
	Run      func(program string, args ...string) error
}

// Seal signs the app, which has that bundle id and architecture, notarises it if there is a profile, and verifies it.
func (s Signer) Seal(app, id, arch string) error {
	if s.Profile != "" && s.Identity == "" {
		return errors.New("an ad hoc signature cannot be notarised: set SIGN_IDENTITY as well as NOTARY_PROFILE")
	}
	scratch, err := os.MkdirTemp("", "agent-reaper-sign")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	sign := []string{"codesign", "--force", "--sign", "-"}
	var entitle []string
	if s.Identity != "" {
		sign = []string{"codesign", "--force", "--sign", s.Identity, "--options", "runtime", "--timestamp"}
		name, content := "entitlements.plist", entitlements
		if arch == "amd64" {
			name, content = "entitlements-intel.plist", intelEntitlements
		}
		entitle = []string{"--entitlements", filepath.Join(scratch, name)}
		if err := os.WriteFile(entitle[1], content, 0o600); err != nil {
			return err
		}
	}
	commands := [][]string{
		// The bundle's signature seals that of reap, so reap goes first.
		slices.Concat(sign, []string{"--identifier", id + ".reap", filepath.Join(app, "Contents", "MacOS", "reap")}),
		slices.Concat(sign, entitle, []string{"--identifier", id, app}),
		{"codesign", "--verify", "--strict", "--deep", app},
	}
	if s.Profile != "" {
		upload := filepath.Join(scratch, "upload.zip")
		commands = append(commands,
			[]string{"ditto", "-c", "-k", "--keepParent", app, upload},
			[]string{"xcrun", "notarytool", "submit", upload, "--keychain-profile", s.Profile, "--wait"},
			[]string{"xcrun", "stapler", "staple", app}, // fails unless Apple accepted the app
			[]string{"spctl", "--assess", "--type", "execute", app},
		)
	}
	for _, command := range commands {
		if err := s.Run(command[0], command[1:]...); err != nil {
			return err
		}
	}
	return nil
}
