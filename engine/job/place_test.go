package job

import (
	"testing"
	"testing/fstest"
)

func TestReadCheckout(t *testing.T) {
	disk := fstest.MapFS{}
	for name, text := range map[string]string{
		"code/shop/.git/HEAD":                    "ref: refs/heads/main\n",
		"code/shop/.git/worktrees/fix/HEAD":      "ref: refs/heads/bob/fix-login\n",
		"code/shop/.git/worktrees/fix/commondir": "../..\n",
		"trees/fix/.git":                         "gitdir: /code/shop/.git/worktrees/fix\n",
		"code/shop/.git/worktrees/old/HEAD":      "4f1c0de4f1c0de4f1c0de4f1c0de4f1c0de4f1c0\n",
		"code/shop/.git/worktrees/old/commondir": "../..\n",
		"code/old/.git":                          "gitdir: ../shop/.git/worktrees/old\r\n",
		"code/shop/.git/modules/lib/HEAD":        "ref: refs/heads/v2\n",
		"code/shop/lib/.git":                     "gitdir: ../.git/modules/lib\n",
		"code/blog/.bare/worktrees/a/HEAD":       "ref: refs/heads/a\n",
		"code/blog/.bare/worktrees/a/commondir":  "../..\n",
		"code/blog/a/.git":                       "gitdir: /code/blog/.bare/worktrees/a\n",
		"code/table/.git/HEAD":                   "ref: refs/heads/.invalid\n",
		"code/pruned/.git":                       "gitdir: /nowhere\n",
	} {
		disk[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for _, test := range []struct{ folder, label, inRepository string }{
		{"/code/shop", "shop @ main", "/code/shop"},
		{"/code/shop/apps/web", "shop/apps/web @ main", "/code/shop/apps/web"},
		{"/trees/fix/apps/web", "shop/apps/web @ bob/fix-login", "/code/shop/apps/web"},
		{"/code/old", "shop @ old", "/code/shop"},
		{"/code/shop/lib", "lib @ v2", "/code/shop/lib"},
		{"/code/blog/a/src", "blog/src @ a", "/code/blog/.bare/src"},
		{"/code/table", "table", "/code/table"},
		{"/code/pruned", "pruned", "/code/pruned"},
		{"/home/me", "~", "/home/me"},
	} {
		checkout, err := ReadCheckout(disk, test.folder)
		place := Place{Folder: test.folder, Checkout: checkout}
		Label([]*Place{&place}, "/home/me")
		if err != nil || place.Label != test.label || checkout.InRepository(test.folder) != test.inRepository {
			t.Errorf("%s is %+v: %v", test.folder, place, err)
		}
	}
}

func TestTwoPlacesNeverLookAlike(t *testing.T) {
	clone := func(folder string) *Place {
		return &Place{Folder: folder, Checkout: Checkout{Repository: folder, Worktree: folder, Branch: "main"}}
	}
	places := []*Place{clone("/home/me/a/shop"), clone("/srv/shop"), clone("/home/me/blog"), clone("/home/me/blog"), {Folder: "/a/web"}, {Folder: "/b/web"}}
	Label(places, "/home/me")
	for i, want := range []string{"~/a/shop @ main", "/srv/shop @ main", "blog @ main", "blog @ main", "/a/web", "/b/web"} {
		if places[i].Label != want {
			t.Errorf("%s is labelled %q, want %q", places[i].Folder, places[i].Label, want)
		}
	}
}

func TestNoPlaceStaysWithoutALabel(t *testing.T) {
	root, unknown := &Place{Folder: "/"}, &Place{}
	Label([]*Place{root, unknown}, "/home/dev")
	if root.Label+unknown.Label != "" {
		t.Errorf("the labels are %q and %q", root.Label, unknown.Label)
	}
}
