package mask

import "strings"

// isSecretName reports whether a flag, variable, header or field of this name holds a secret. The last word decides:
// API_TOKEN does, and --token-file and --max-tokens do not.
func isSecretName(name string) bool {
	name = strings.TrimRight(name, digits+"_")
	if strings.HasPrefix(name, "--no-") || name == "PWD" || name == "OLDPWD" {
		return false
	}
	for _, ending := range [...]string{"token", "secret", "password", "passwd", "passphrase", "apikey", "credential", "authorization", "cookie"} {
		if hasSuffixFold(name, ending) {
			return true
		}
	}
	for _, word := range [...]string{"key", "keys", "pass", "pwd", "pw", "pat", "auth", "jwt", "bearer", "dsn", "creds", "credentials", "secrets", "key_base", "requirepass", "masterauth", "storepass", "authkey", "accesskey", "secretkey", "privatekey"} {
		if hasSuffixFold(name, word) && startsWord(name, len(name)-len(word)) {
			return true
		}
	}
	return false
}

// startsWord reports whether a word of a snake_case, kebab-case or camelCase name starts at name[at].
func startsWord(name string, at int) bool {
	return at == 0 || classOf(name[at-1]) == other || classOf(name[at-1]) == lower && classOf(name[at]) == upper
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && text[len(text)-1]|0x20 == suffix[len(suffix)-1] && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

// isSecretParameter names what is a secret only in a URL's query.
func isSecretParameter(name string) bool {
	return name == "sig" || name == "code" || name == "session" || hasSuffixFold(name, "signature")
}

func isHeader(name string) bool {
	return hasSuffixFold(name, "authorization") || hasSuffixFold(name, "cookie")
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}

func isUserFlag(flag string) bool { return flag == "-u" || flag == "--user" || flag == "--proxy-user" }

// isLogin tells curl's user:password from a container's uid:gid.
func isLogin(text string) bool {
	return strings.Contains(text, ":") && !strings.Contains(text, "://") && skip(text, 0, digits+":") < len(text)
}

// passwordFlagOf is the one-letter flag that gives a program its password.
func passwordFlagOf(program string) string {
	switch program {
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "mongo", "mongosh", "mongodump", "sshpass", "cypher-shell", "login":
		return "-p"
	case "redis-cli", "valkey-cli":
		return "-a"
	case "sqlcmd", "mosquitto_sub", "mosquitto_pub", "ipmitool":
		return "-P"
	}
	return ""
}
