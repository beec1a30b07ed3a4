package catalog

import "strings"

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
	madeByDriver := isDriversName(base(profile)) && endsRandomly(base(profile))
	return profile, !IsThrowawayProfile(profile) && !madeByDriver && (!piped || TemporaryRoot(profile) == "")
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

// IsThrowawayProfile reports whether a browser profile is in a temporary folder, and named as drivers name those
// that they make for one run.
func IsThrowawayProfile(path string) bool {
	path = strings.TrimRight(path, "/")
	if TemporaryRoot(path) == "" {
		return false
	}
	name := base(path)
	isMktemp := strings.HasPrefix(name, "tmp.") || strings.HasPrefix(name, "tmp") && len(name) == len("tmp")+8 && !strings.Contains(name, "-")
	return isDriversName(name) || isMktemp || strings.HasSuffix(parent(path), "/rod/user-data") || endsRandomly(name)
}

func isDriversName(name string) bool {
	return anyPart(strings.HasPrefix, strings.TrimPrefix(name, "."),
		"playwright_", "puppeteer_dev_", "org.chromium.", "com.google.Chrome.", "com.microsoft.Edge.", "scoped_dir", "rust_mozprofile",
		"agent-browser-chrome-", "lighthouse.", "chromedp-runner", "karma-", "browser-use-user-data-dir-", "ferrum_user_data_dir_", "testcafe",
	)
}

// endsRandomly recognises most of the six characters that mkdtemp adds: a person rarely puts a capital or a digit
// in the middle of a word.
func endsRandomly(name string) bool {
	const length = 6
	if len(name) <= length || !strings.ContainsRune("-_.", rune(name[len(name)-length-1])) {
		return false
	}
	ending := name[len(name)-length:]
	if strings.ContainsAny(ending, "-_. ") {
		return false
	}
	mixesCase := ending[1:] != strings.ToLower(ending[1:]) && ending != strings.ToUpper(ending)
	return mixesCase || strings.ContainsAny(strings.TrimRight(ending, "0123456789"), "0123456789")
}
