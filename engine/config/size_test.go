package config

import (
	"strconv"
	"strings"
	"testing"

	"agentreaper/engine/alarm"
)

func TestAMemoryLimitIsAShareOrASize(t *testing.T) {
	var limit alarm.Limit
	for text, want := range map[string]alarm.Limit{
		"25%": {Percent: 25}, "0.5 %": {Percent: 0.5}, "6G": {Bytes: 6 << 30}, "4Gi": {Bytes: 4 << 30}, "1.5 gb": {Bytes: 3 << 29}, "512MiB": {Bytes: 512 << 20},
	} {
		if err := memoryLimit(&limit).read(field{value: text}); err != nil || limit != want {
			t.Errorf("%s: %+v, %v", text, limit, err)
		}
	}
	for text, want := range map[string]string{
		"25": "nor a size", "": "nor a size", "-1G": "nor a size", "NaN%": "nor a size", "0%": "between 0.1% and 100%",
		"101%": "between 0.1% and 100%", "6M": "between 32M", "65T": "between 32M", strings.Repeat("9", 400) + "T": "nor a size",
	} {
		if err := memoryLimit(&limit).read(field{value: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	for given, want := range map[string]uint64{
		"512M": 512 << 20, "512mb": 512 << 20, " 1.5 GiB ": 3 << 29, "4Gi": 4 << 30, "64k": 64 << 10, "1T": 1 << 40,
		"": 0, "512": 0, "0M": 0, "-1G": 0, "G": 0, "1.2.3G": 0, "1e3M": 0, "5 apples": 0, "99999999999T": 0,
	} {
		if got, err := ParseSize(given); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", given, got, err)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, given string) {
		size, err := ParseSize(given)
		if err != nil {
			return
		}
		if again, err := ParseSize(strconv.FormatFloat(float64(size)/1024, 'f', -1, 64) + "K"); size == 0 || again != size {
			t.Errorf("%q is %d, which reads back as %d, %v", given, size, again, err)
		}
	})
}
