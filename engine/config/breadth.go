package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"agentreaper/engine/patterns"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
)

// CheckEntry refuses a whitelist entry that would protect nearly every leak, or whose project cannot be what was meant.
// It is for an entry that a person has typed. One that is stored already keeps its meaning, and gets a warning.
func CheckEntry(home string, entry settings.Entry) error {
	project, err := absolute(home, entry.Project)
	if err == nil {
		project, err = intended(project)
	}
	if err != nil || project != "" && !proc.IsUnder(resolve(home), resolve(project)) {
		return err
	}
	if entry.Pattern == "" {
		return errors.New("that folder holds all your projects, so nearly nothing would be reaped: name one project, or run `reap pause`")
	}
	pattern, err := patterns.Compile(entry.Pattern)
	if err != nil {
		return nil //nolint:nilerr // storing it fails with a better message, which does not quote it
	}
	if matchesNearlyAll(pattern) {
		return errors.New("that pattern matches nearly any command line: name the program or its project, or run `reap pause`")
	}
	if runner := runnerCoveredBy(pattern); runner != "" {
		return fmt.Errorf("that pattern protects whatever %s runs, leaks included: name the script or package, "+
			"add a project, or give the PID to `reap whitelist add`", runner)
	}
	return nil
}

// runners are the starts of command lines that say nothing of what is being run.
const runners = "node,nodejs,bun,deno,tsx,ts-node,python,python3,Python,pypy,ruby,perl,php,lua,java,dotnet,mono," +
	"sh,bash,zsh,dash,fish,ksh,tcsh,npm,npx,pnpm,pnpx,yarn,bunx,uv,uvx,pipx,poetry,pipenv,pdm,hatch,pixi,conda,bundle," +
	"go,cargo,docker,podman,env,nohup,setsid,timeout,caffeinate," +
	"sh -c,bash -c,zsh -c,bash -lc,zsh -lc,python -m,python3 -m,java -jar,npm exec,npm run,npx -y,pnpm dlx,pnpm exec,pnpm run," +
	"yarn dlx,yarn run,bun run,bun x,deno run,uv run,uv tool uvx,uv tool run,pipx run,poetry run,bundle exec,go run,cargo run," +
	"docker run,podman run"

// runnerCoveredBy returns an interpreter, shell or launcher that the pattern matches whatever it runs, or "".
func runnerCoveredBy(pattern *patterns.Pattern) string {
	const anyScript = " \x01" // no pattern names this, except by a wildcard
	// A pattern may give the runner's own folder or version, which no list can hold.
	literal := strings.NewReplacer(`\b`, "", `\`, "", "^", "", "$", "").Replace(settings.SubjectOf(pattern.String()))
	named := strings.TrimRight(filepath.Base(literal), "0123456789.")
	for runner := range strings.SplitSeq(runners, ",") {
		if runner == named && (!strings.Contains(literal, "/") || strings.Contains(literal, "bin/")) && !strings.Contains(literal, " ") {
			return runner
		}
		if pattern.MatchString(runner+anyScript) || pattern.MatchString("/usr/bin/"+runner+anyScript) {
			return runner
		}
	}
	if pattern.MatchString("node /\x01/node_modules/.bin/\x01") || pattern.MatchString("node /\x01.js") {
		return "node"
	}
	return ""
}

// matchesNearlyAll reports whether a pattern is too broad to name a program.
func matchesNearlyAll(pattern *patterns.Pattern) bool {
	matches, lines := 0, ordinaryCommands
	for _, line := range lines {
		if pattern.MatchString(line) {
			matches++
		}
	}
	return pattern.MatchString("") || matches > len(lines)/4
}

// ordinaryCommands have nothing to do with each other, so a pattern that matches many of them names no program.
var ordinaryCommands = []string{
	"-zsh",
	"top",
	"vim notes.md",
	"git fetch --all",
	"sleep 300",
	"ssh -N build.example.org",
	"make -j8 test",
	"node server.js --port 3000",
	"/bin/bash ./backup.sh",
	"/usr/bin/python3 manage.py migrate",
	"/usr/sbin/cron -f",
	"/usr/libexec/trustd --agent",
	"/usr/local/bin/ruby /home/sam/site/import.rb",
	"/usr/bin/rsync -a /Users/sam/Photos /Volumes/Disk",
	"/opt/homebrew/bin/ffmpeg -i /Users/sam/talk.mov out.mp4",
	"/Applications/Notes.app/Contents/MacOS/Notes",
	"/home/sam/.cargo/bin/cargo build --release",
	"java -Xmx2g -jar shop_1.4.jar --mode=batch",
	"postgres: checkpointer",
	"/usr/bin/tail -F /var/log/system.log",
}
