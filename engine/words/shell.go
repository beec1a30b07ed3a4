package words

import "strings"

// ShellWord removes the quoting from the word that text begins with. It expands nothing.
func ShellWord(text string) (word, rest string) {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == quote && quote != 0:
			quote = 0
		case quote == 0 && (b == '\'' || b == '"'):
			quote = b
		case b == '\\' && i+1 < len(text) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", text[i+1]) >= 0):
			i++
			out.WriteByte(text[i])
		case quote == 0 && strings.IndexByte(" \t\n;&|()<>`", b) >= 0:
			return out.String(), text[i:]
		default:
			out.WriteByte(b)
		}
	}
	return out.String(), ""
}
