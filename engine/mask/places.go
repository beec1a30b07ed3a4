package mask

import (
	"path"
	"strings"
)

// secretByPlace finds the secret that the word text[at:end] holds or announces, whatever that secret looks like.
func (r *reader) secretByPlace(at, end int) span {
	text := r.text
	word, rest := text[at:end], text[end:]
	name := word[strings.LastIndexAny(word, "/#")+1:]
	r.noteProgram(name, at)
	if strings.HasPrefix(rest, "://") {
		if at >= r.urlEnd && !strings.HasPrefix(rest, ":///") { // with no host, the rest is a file's path
			r.urlEnd = until(text, end, blanks+`"'`)
		}
		return userInfo(text, word, end+len("://"))
	}
	if login := r.login(at, end); login.to > login.from {
		return login
	}
	var secret span
	switch {
	case strings.HasPrefix(word, "-----BEGIN"):
		return privateKey(text, end)
	case r.passwordFlag != "" && strings.HasPrefix(word, r.passwordFlag) && (len(word) > 2 || rest != "" && !isBlank(rest[0])):
		secret = value(text, at+2)
	case word != r.passwordFlag && isUserFlag(word):
		secret = r.userAndPassword(at, end)
	case word == "echo" || word == "printf":
		secret = r.pipedPassword(end)
	case at > 3 && strings.HasSuffix(strings.TrimRight(text[:at], ` "'`), "<<<"):
		secret = value(text, len(strings.TrimRight(text[:at], `"'`)))
	default:
		secret = r.valueOf(name, at, end)
	}
	if secret.to <= secret.from || isReference(text[secret.from:secret.to]) {
		return span{}
	}
	return secret
}

func (r *reader) noteProgram(name string, at int) {
	switch name {
	case "git":
		before := strings.TrimRight(r.text[:at], " ")
		r.sawGit = r.previous == "" || r.previous == "-c" || strings.ContainsAny(before[len(before)-1:], ";&|('\n")
	case "docker", "podman", "nerdctl":
		r.sawContainer = true
	case "kubectl", "oc", "stern":
		r.sawCluster = true
	case "gunicorn", "uvicorn", "hypercorn", "daphne", "granian", "waitress-serve", "flask", "celery":
		r.sawAppServer = true
	case "npm", "npm-cli.js", "pnpm", "pnpm.cjs", "yarn", "yarn.js", "bun", "rake", "rails", "artisan", "task", "turbo", "gradle", "gradlew", "composer", "mise":
		r.sawTaskRunner = true
	case "identified", "IDENTIFIED", "Identified":
		r.sawIdentified = true
	case "login":
		if r.previous != "" && r.previous[0] != '-' {
			r.passwordFlag = "-p"
		}
	case "redis-cli", "valkey-cli":
		r.passwordFlag = "-a"
	case "sqlcmd", "mosquitto_sub", "mosquitto_pub", "ipmitool", "zip", "unzip":
		r.passwordFlag = "-P"
	case "ldapsearch", "ldapmodify", "ldapadd", "ldapdelete", "ldapmodrdn", "ldapcompare", "ldappasswd", "ldapwhoami", "ldapexop":
		r.passwordFlag = "-w"
	default:
		if takesPasswordAfterP(name) && r.previous != "--name" { // a container that is called mysql takes -p for its ports
			r.passwordFlag = "-p"
		}
	}
}

func takesPasswordAfterP(program string) bool {
	switch program {
	case "mysql", "mysqldump", "mysqladmin", "mysqlsh", "mysqlimport", "mysqlcheck", "mysqlshow", "mysqlpump", "mysqlslap", "mysqlbinlog", "mycli",
		"mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongostat", "mongotop", "mongofiles",
		"mariadb", "mariadb-dump", "mariadb-admin", "mariadb-import", "mariadb-check", "mariadb-show", "sshpass", "cypher-shell", "7z":
		return true
	}
	return false
}

// isTarget reports whether name:given is a task to run or an application to serve, and not a field and its value.
func (r *reader) isTarget(at int, given string) bool {
	if at == 0 || !isBlank(r.text[at-1]) && !isQuote(r.text[at-1]) || r.previous == "-H" || strings.HasPrefix(r.previous, "--header") {
		return false
	}
	if r.sawAppServer && (endsInWord(strings.TrimSuffix(given, "()"), "app") || given == "application" || given == "api" || given == "server" || given == "main") {
		return true
	}
	switch r.previous {
	case "run", "run-script", "-s", "--silent", "npm", "pnpm", "yarn", "bun", "rake", "rails", "artisan", "task", "gradle", "gradlew", "./gradlew":
		return r.sawTaskRunner
	}
	return false
}

// valueOf finds the value that is given to a word, if its name is that of a secret.
func (r *reader) valueOf(name string, at, end int) span {
	text := r.text
	next := skip(text, skip(text, end, `\"']`), " ")
	if next == len(text) || name == "" {
		return span{}
	}
	isWhole := len(name) == end-at
	isAssigned := text[next] == '=' || text[next] == ':' && isWhole && !strings.HasPrefix(text[next:], "::")
	isSQLPassword := r.sawIdentified && strings.EqualFold(name, "by")
	if !isAssigned && !isSQLPassword && (!isWhole || !r.takesNextWord(name, at, end)) {
		return span{}
	}
	inQuery := at < r.urlEnd && (text[at-1] == '?' || text[at-1] == '&')
	certainty := secrecyOf(name)
	if name == r.passwordFlag || inQuery && isSecretParameter(name) || r.sawSecret && isValueName(name) || isSQLPassword {
		certainty = certain
	}
	if certainty == none {
		return span{}
	}
	r.sawSecret = true
	var secret span
	if isAssigned {
		secret = r.assigned(name, at, next, inQuery)
	} else {
		secret = nextWord(text, end)
	}
	given := text[secret.from:secret.to]
	isLabel := text[next] == ':' && secret.from == next+1 &&
		(name == strings.ToLower(name) && !strings.ContainsAny(name, "-_") && certainty == likely || r.isTarget(at, given))
	// A key may be all digits. A short number after a bare --key is a column, as for sort.
	isNumericKey := given != "" && isDigit(given[0]) && endsInWord(name, "key") && (len(given) >= 4 || name != "--key")
	if isLabel || certainty == likely && isSetting(given) && !isNumericKey || !isAssigned && isValueName(given) {
		return span{}
	}
	if given != "" && isPhraseName(name) {
		secret.to = phraseEnd(text, secret.to)
	}
	return secret
}

// takesNextWord reports whether a word may be a name whose value is the next word. In `gh auth token` none is.
func (r *reader) takesNextWord(word string, at, end int) bool {
	switch {
	case word[0] == '-' || strings.EqualFold(word, "bearer"):
		return true
	case word[0] == '$' || r.previous == "" || r.previous == "export" || r.previous == "unset" || r.sawContainer && (r.previous == "-e" || r.previous == "--env"):
		return false
	case r.previous == "set" || r.previous == "-H" || strings.HasPrefix(r.previous, "--header"):
		return true
	case word[0] == '_' && strings.HasSuffix(r.text[:at], "/:"): // npm's //host/:_authToken
		return true
	}
	isQuoted := skip(r.text, end, `\"' ,`) > skip(r.text, end, " ")+1 || strings.HasPrefix(r.text[end:], " '")
	isName := isUpper(word[0]) && (strings.ContainsAny(word, "-_") || word == "Authorization" || word == "AUTH") || strings.HasPrefix(word, "x-")
	return isName || isQuoted && secrecyOf(word) == certain
}

// assigned finds the value in NAME=value, "name": "value" and Name: value. sign is where the = or : is.
func (r *reader) assigned(name string, at, sign int, inQuery bool) span {
	text := r.text
	from := skip(text, sign+1, "=>")
	isTight := sign > 0 && !endsWord[text[sign-1]]
	if text[sign] == ':' || !isTight {
		from = skip(text, from, " ")
	}
	isScript := len(r.previous) > 1 && r.previous[0] == '-' && r.previous[1] != '-' && strings.HasSuffix(r.previous, "c")
	switch {
	case from == len(text):
		return span{}
	case text[from] == boundary[0] && text[sign] == ':':
		return nextWord(text, from)
	case isQuote(text[from]) || text[from] == '\\' || text[from] == '[' || text[from] == '{':
		return value(text, from)
	case inQuery:
		return span{from, until(text, from, blanks+`&'"`)}
	case at > 0 && text[at-1] == boundary[0] && text[sign] == '=' && !isScript:
		return span{from, until(text, from, boundary)}
	case at > 0 && isQuote(text[at-1]) && isTight:
		return span{from, until(text, from, text[at-1:at]+boundary)}
	case text[sign] == ':' && (endsInWord(name, "authorization") || endsInWord(name, "cookie")):
		return span{from, headerEnd(text, from)}
	}
	return withScheme(text, value(text, from))
}

// isUserFlag recognises curl's -u, also at the end of other flags (-su) and with its value attached (-ume).
func isUserFlag(word string) bool {
	if len(word) < 2 || word[0] != '-' {
		return false
	}
	return word[1]|0x20 == 'u' || word[1] != '-' && len(word) <= 6 && strings.HasSuffix(word, "u") || word == "-a" || strings.HasSuffix(word, "-user")
}

// userAndPassword finds the user:password or user%password after a flag, and tells it from a container's user:group.
func (r *reader) userAndPassword(at, end int) span {
	login := nextWord(r.text, end)
	if end < len(r.text) && r.text[end] == '=' {
		login = value(r.text, end+1)
	} else if r.text[at+1]|0x20 == 'u' && end > at+2 {
		login = value(r.text, at+2)
	}
	given := r.text[login.from:login.to]
	sign := strings.IndexAny(given, ":%")
	if sign < 0 || strings.Contains(given, "://") || given[:sign] == given[sign+1:] && r.sawContainer || skip(given, 0, digits+":.") == len(given) ||
		isReference(given[sign+1:]) || isShortNumber(given[sign+1:]) {
		return span{}
	}
	return login
}

// login finds the password in user:password@host and user/password@host, which have no scheme to show what they are.
func (r *reader) login(at, end int) span {
	if at < r.urlEnd || !isLetter(r.text[at]) {
		return span{}
	}
	from := end + 1
	if slash := strings.IndexByte(r.text[at:end], '/'); slash >= 0 {
		from = at + slash + 1
	} else if end == len(r.text) || r.text[end] != ':' {
		return span{}
	}
	const longest = 200
	rest := r.text[from:min(from+longest, len(r.text))]
	rest = rest[:until(rest, 0, blanks+`"'`)]
	sign := strings.LastIndexByte(rest, '@')
	if sign <= 0 || strings.ContainsAny(rest[:sign], "/:") && !strings.Contains(rest, "@tcp(") || !isHost(rest[sign+1:]) {
		return span{}
	}
	return span{from, from + sign}
}

// isHost tells the host in user:password@host from the version in owner/package@version.
func isHost(text string) bool {
	name := text[:until(text, 0, ":/")]
	switch name {
	case "latest", "next", "canary", "beta", "stable", "main", "master", "sha256":
		return false
	}
	version := strings.TrimLeft(name, "v^~")
	return text != "" && (version == "" || !isDigit(version[0]) || strings.Count(version, ".") == 3)
}

// pipedPassword finds what echo feeds to a command that asks for a password.
func (r *reader) pipedPassword(end int) span {
	const longest = 500
	script := r.text[:min(end+longest, len(r.text))]
	said := nextWord(script, skip(script, end, " ")-1)
	// A pipe needs no space before it, but one that is quoted or escaped is part of the password.
	if bare, _, piped := strings.Cut(script[end:max(said.to, end)], "|"); piped && !strings.ContainsAny(bare, `\"'`) {
		said.to = end + len(bare)
	}
	pipe := until(script, max(said.to, end), "|\n")
	if end == len(script) || pipe == len(script) || strings.Contains(script[max(said.to, end):pipe], "; ") {
		return span{}
	}
	for _, sign := range [...]string{"login", "stdin", "sudo -S", "pass", "secret", "token", "auth", "base64"} {
		if strings.Contains(script[pipe:], sign) {
			return span{min(end+1, pipe), max(end, len(strings.TrimRight(script[:pipe], " ")))}
		}
	}
	return span{}
}

// isReference recognises a value that says where a secret is: a variable, a command's output or a file.
func isReference(value string) bool {
	value = strings.Trim(value, `"'`)
	if scheme, rest, found := strings.Cut(value, " "); found && isScheme(scheme) {
		value = rest
	}
	if isVariable(value) || strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "os.environ") || strings.HasPrefix(value, "process.env.") {
		return true
	}
	switch value[strings.LastIndexByte(value, '.')+1:] {
	case "pem", "key", "json", "p12":
		return strings.Contains(value, ".") && isHarmless(value)
	}
	return value != "" && strings.IndexByte("/.~", value[0]) >= 0 && isFilePath(value) && isHarmless(path.Base(value))
}

// isSetting recognises what is given to --max-tokens or --auth and cannot be a secret.
func isSetting(value string) bool {
	switch strings.ToLower(strings.TrimRight(value, ",}")) {
	case "true", "false", "yes", "no", "on", "off", "none", "basic", "oauth", "token", "password", "trust":
		return true
	}
	return isShortNumber(strings.TrimRight(value, ",}"))
}

func isShortNumber(text string) bool { return len(text) <= 6 && skip(text, 0, digits) == len(text) }
