package mask

import "strings"

// secrecy is how sure a name makes it that its value is a secret.
type secrecy int

const (
	none    secrecy = iota
	likely          // unless the value is a setting, as in --max-tokens 4096
	certain         // whatever the value
)

// secrecyOf judges the name of a flag, variable, header or field. Any of its words can make it a secret's name, as in
// DB_PASSWORD_PROD, unless the last one says that it is only about a secret, as in --token-file.
func secrecyOf(name string) secrecy {
	if len(name) < 2 || strings.HasPrefix(name, "--no-") || name == "PWD" || name == "OLDPWD" {
		return none
	}
	if isPhraseName(name) {
		return certain
	}
	found := none
	var lowered [32]byte
	for at := 0; at < len(name); {
		if !isLetter(name[at]) {
			at++
			continue
		}
		end := pieceEnd(name, at)
		piece := lowered[:0]
		for _, letter := range []byte(name[max(at, end-len(lowered)):end]) {
			piece = append(piece, letter|0x20)
		}
		if found != none && isVerbEnding(string(piece)) && endsInWord(strings.TrimRight(name[:at], "-_"), "pass") {
			found = none
		} else if now := secrecyOfWord(string(piece)); now != none {
			found = now
		} else if found != none && end == len(name) && isAboutSecret(string(piece)) {
			return none
		} else {
			found = min(found, likely)
		}
		at = end
	}
	return found
}

func secrecyOfWord(word string) secrecy {
	switch word {
	case "bypass", "compass", "surpass", "overpass", "multipass", "renderpass", "subpass", "lowpass", "highpass", "bandpass", "askpass":
		return none
	case "pin", "otp", "pat", "bearer", "authorization", "masterauth", "mnemonic":
		return certain
	case "key", "keys", "auth", "jwt", "dsn", "creds", "credentials", "secrets", "tokens", "passwords", "cookies", "passin", "passout":
		return likely
	}
	for _, ending := range [...]string{
		"pass", "pwd", "pw", "token", "secret", "password", "passwd", "passphrase", "credential", "cookie", "apikey", "authkey", "accesskey", "secretkey",
	} {
		if strings.HasSuffix(word, ending) {
			return certain
		}
	}
	return none
}

// isVerbEnding recognises the word that makes a verb of "pass", as in --passWithNoTests.
func isVerbEnding(word string) bool { return word == "with" || word == "through" || word == "thru" }

// isPhraseName recognises the name of a wallet's secret, which is a list of plain words.
func isPhraseName(name string) bool {
	if endsInWord(name, "phrase") {
		name = strings.TrimRight(name[:len(name)-len("phrase")], "-_")
		return endsInWord(name, "seed") || endsInWord(name, "recovery") || endsInWord(name, "secret") || endsInWord(name, "mnemonic")
	}
	return endsInWord(name, "mnemonic") || endsInWord(name, "seedphrase")
}

func isAboutSecret(word string) bool {
	switch word {
	case "file", "path", "dir", "stdin", "env", "name", "type", "mode", "method", "store", "provider", "helper", "url", "host", "sock", "user", "prefix":
		return true
	}
	return false
}

// endsInWord reports whether a snake_case, kebab-case or camelCase name ends in a word.
func endsInWord(name, word string) bool {
	at := len(name) - len(word)
	return at >= 0 && strings.EqualFold(name[at:], word) && (at == 0 || !isLetter(name[at-1]) || isLower(name[at-1]) && isUpper(name[at]))
}

// isSecretParameter names what is a secret only in a URL's query.
func isSecretParameter(name string) bool {
	return name == "sig" || name == "code" || name == "session" || endsInWord(name, "signature")
}

// isValueName recognises the second half of {"name": "API_KEY", "value": "…"}.
func isValueName(name string) bool { return name == "value" || name == "--value" || name == "--body" }

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}
