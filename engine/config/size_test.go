package config

import (
	"strings"
	"testing"

	"agentreaper/engine/alarm"
)

func TestAMemoryLimitIsAShareOrASize(t *testing.T) {
	var limit alarm.Limit
	for text, want := range map[string]alarm.Limit{
		"25%": {Percent: 25}, "0.5 %": {Percent: 0.5}, "6G": {Bytes: 6 << 30}, "1.5 gb": {Bytes: 3 << 29}, "512MiB": {Bytes: 512 << 20},
	} {
		if err := memoryLimit(&limit).read(field{value: text}); err != nil || limit != want {
			t.Errorf("%s: %+v, %v", text, limit, err)
		}
	}
	for text, want := range map[string]string{
		"25": "nor a size", "": "nor a size", "-1G": "nor a size", "NaN%": "nor a size", "0%": "between 0.1% and 100%",
		"101%": "between 0.1% and 100%", "6M": "between 32M", strings.Repeat("9", 400) + "T": "between 32M",
	} {
		if err := memoryLimit(&limit).read(field{value: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
