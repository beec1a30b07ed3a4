package view

import (
	"slices"
	"testing"
)

func TestRefusedNotificationsShowWithAWayToAllowThem(t *testing.T) {
	ways := func(s State) int {
		return len(slices.DeleteFunc(everyLabel(MenuOf(s).Items), func(label string) bool { return label != "Open System Settings…" }))
	}
	state := menuState()
	if got := ways(state); got != 0 {
		t.Errorf("%d ways while they are allowed", got)
	}
	state.NoticesRefused = true
	if got := ways(state); got != 2 {
		t.Errorf("%d ways, want one at the top and one beside the switches", got)
	}
	wanted := &state.Report.Settings
	wanted.NotifyAgents, wanted.NotifyApprovals, wanted.NotifyReaped = false, false, false
	if got := ways(state); got != 1 {
		t.Errorf("%d ways for someone who wants none, want only the one beside the switches", got)
	}
}
