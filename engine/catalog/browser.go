package catalog

import (
	"regexp"
	"strings"
	"sync"
)

// browserKind tells a headless browser from one with a window, and both from their helpers.
func browserKind(m match, args []string) match {
	process, _ := flagValue(args, "--type")
	switch {
	case process == "crashpad-handler":
		return match{kind: App}
	case process != "" || hasFlag(args, "-contentproc"):
		return match{kind: BrowserHelper}
	case m.headless || hasFlag(args, "--headless", "-headless"):
		return match{kind: Browser}
	}
	return match{kind: App}
}

// hasDebugPipe reports whether a browser's driver talks to it on descriptors 3 and 4.
func hasDebugPipe(args []string) bool {
	return hasFlag(args, "--remote-debugging-pipe", "-juggler-pipe", "--inspector-pipe")
}

// browserProfile returns a headless browser's profile, and whether a driver could come back to it.
func browserProfile(run target, titled bool) (profile string, reattachable bool) {
	for _, flag := range [...]string{"--user-data-dir", "-profile", "--profile"} {
		if value, _ := flagValue(run.args, flag); value != "" {
			profile = head(value, longestPath)
			if titled {
				profile += restOfPath(run.args, value)
			}
			break
		}
	}
	if port, _ := flagValue(run.args, "--remote-debugging-port"); port != "" && port != "0" {
		return profile, true
	}
	if profile == "" {
		// Headless Chromium and WebKit make a profile of their own, where Firefox opens the user's.
		return "", strings.Contains(normal(base(run.path)), "firefox")
	}
	// A driver makes its profile wherever TMPDIR points. Any temporary one will do if the only way in was a pipe.
	piped := hasDebugPipe(run.args) && !hasFlag(run.args, "--remote-debugging-port")
	return profile, !isNamedByDriver(profile) && (TemporaryRoot(profile) == "" || !piped && !looksRandom(base(profile)))
}

// looksRandom recognises most names that mktemp and mkdtemp give. A person's name for a folder can look the same, so this
// is never enough to remove one.
func looksRandom(name string) bool {
	const length = 6
	if len(name) <= length {
		return false
	}
	start, ending := name[:len(name)-length], name[len(name)-length:]
	mixesCase := ending[1:] != strings.ToLower(ending[1:]) && ending != strings.ToUpper(ending)
	hasInnerDigit := strings.ContainsAny(strings.TrimRight(ending, "0123456789"), "0123456789")
	isSuffix := strings.ContainsAny(start[len(start)-1:], "-_.") && !strings.ContainsAny(ending, "-_. ")
	isPythons := strings.HasPrefix(name, "tmp") && len(name) == len("tmp")+8 && strings.ContainsAny(name, "0123456789")
	return isSuffix && (mixesCase || hasInnerDigit) || isPythons
}

// restOfPath is what splitting a title at its spaces cut from the path that begins with start.
func restOfPath(args []string, start string) string {
	rest, inside := "", false
	for _, arg := range args {
		switch {
		case !inside:
			inside = strings.HasSuffix(arg, start)
		case isFlag(arg) || arg[0] == '/' || strings.Contains(arg, ":"):
			return rest
		default:
			rest += " " + arg
		}
	}
	return rest
}

// TemporaryRoot returns the system's temporary folder that path lies below, or "".
func TemporaryRoot(path string) string {
	for _, root := range [...]string{"/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/tmp/", "/private/var/folders/", "/dev/shm/"} {
		if strings.HasPrefix(path, root) && len(path) > len(root) && !strings.Contains(path+"/", "/../") {
			return root[:len(root)-1]
		}
	}
	return ""
}

// IsThrowawayProfile reports whether a browser profile is in a temporary folder, and named as a known driver names those
// that it makes for one run.
func IsThrowawayProfile(path string) bool {
	return TemporaryRoot(path) != "" && isNamedByDriver(path)
}

func isNamedByDriver(path string) bool {
	return driversNames().MatchString(strings.TrimRight(path, "/"))
}

// driversNames holds each name whole. That a name looks random shows nothing: chrome-GitHub and tmp_profile have the
// shapes that mkdtemp gives.
var driversNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(` + strings.Join([]string{
		`playwright_[a-z]+dev_profile-[[:alnum:]]+`,
		`puppeteer_dev_(chrome_|firefox_)?profile-[[:alnum:]]+`,
		// Chromium makes these for itself, and so does chromedriver.
		`\.?(org\.chromium\.Chromium|com\.google\.Chrome|com\.google\.chrome\.for\.testing|com\.microsoft\.Edge)\.(scoped_dir\.)?[[:alnum:]]{6}`,
		`scoped_dir(\d+_\d+|[[:alnum:]]{6})`,
		`rust_mozprofile\.?[[:alnum:]]{6,12}`,
		`agent-browser-chrome-[[:alnum:]-]+`,
		`lighthouse\.(XXXXXXX\.[[:alnum:]]+|[[:alnum:]]+[A-Z0-9][[:alnum:]]*[A-Z][[:alnum:]]*)`,
		`chromedp-runner\d{6,}`,
		`karma-\d{7,8}`,
		`browser-use-user-data-dir-\w{8}`,
		`ferrum_user_data_dir_\d{8}-\d+-\w+`,
		`testcafe/(chrome|firefox)-profile-?\d+[\w-]+`,
		`tmp\.[[:alnum:]]{10}`, // mktemp -d
		`rod/user-data/[[:xdigit:]]{16}`,
	}, "|") + `)$`)
})
