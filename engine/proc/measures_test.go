package proc

import "testing"

func TestIsUnder(t *testing.T) {
	for _, test := range []struct {
		path, folder   string
		onLinux, onMac bool
	}{
		{"/code/shop", "/code/shop/", true, true},
		{"/code/shop/web", "/", true, true},
		{"/code/shopping", "/code/shop", false, false},
		{"", "/", false, false},
		{"/code/shop", "/Code", false, true},
		{"/code/cafe\u0301/web", "/code/caf\u00e9", false, true},
	} {
		if isUnder(test.path, test.folder, false) != test.onLinux || isUnder(test.path, test.folder, true) != test.onMac {
			t.Errorf("wrong for %+v", test)
		}
	}
}
