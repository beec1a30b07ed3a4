// Package is how the Makefile calls package bundle. It runs at the top of the checkout.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"agentreaper/bundle"
)

const usage = `usage: package -version VERSION COMMAND
  app PROGRAMS FOLDER         assemble and sign Agent Reaper.app
  archive PROGRAMS FOLDER     pack a release, from a folder of programs named OS_ARCH
  checksums FOLDER
  formula TAG COMMIT FOLDER
It reads BUNDLE_ID, SIGN_IDENTITY, NOTARY_PROFILE and REPOSITORY from the environment`

func main() {
	version := flag.String("version", "dev", "the version of the programs")
	flag.Parse()
	if err := run(*version, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "package:", err)
		os.Exit(1)
	}
}

func run(version string, args []string) error {
	app := bundle.App{ID: os.Getenv("BUNDLE_ID"), Version: version, Template: "Info.plist.tmpl"}
	signer := bundle.Signer{Identity: os.Getenv("SIGN_IDENTITY"), Run: runAloud}
	is := func(command string, operands int) bool { return len(args) == 1+operands && args[0] == command }
	switch {
	case is("app", 2):
		app.Programs = args[1]
		path, err := app.Assemble(args[2])
		if err != nil {
			return err
		}
		if runtime.GOOS != "darwin" {
			fmt.Println("Assembled", path, "to show its layout. Only a Mac can build and sign one that runs.")
			return nil
		}
		return signer.Seal(path, app.ID, runtime.GOARCH)
	case is("archive", 2):
		app.Programs, signer.Profile = args[1], os.Getenv("NOTARY_PROFILE")
		system, arch, _ := strings.Cut(filepath.Base(app.Programs), "_")
		release := bundle.Release{App: app, OS: system, Arch: arch, Signer: signer, Documents: []string{"LICENSE", "README.md", "docs/reference/install.md"}}
		path, err := release.Archive(args[2])
		if err == nil {
			fmt.Println("Wrote", path)
		}
		return err
	case is("checksums", 1):
		return bundle.WriteChecksums(args[1])
	case is("formula", 3):
		return bundle.Formula{Repository: os.Getenv("REPOSITORY"), Tag: args[1], Commit: args[2], BundleID: app.ID}.Write(args[3])
	default:
		return errors.New(usage)
	}
}

func runAloud(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	fmt.Println(cmd)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
