package view

import (
	"testing"

	"agentreaper/engine/alarm"
	"agentreaper/engine/report"
)

func TestAnAlarmThatNamesNothingOffersOnlyKeep(t *testing.T) {
	raised := &alarm.Alarm{Key: alarm.Key{Kind: alarm.Terminals}}
	buttons := AlarmButtons(raised)
	if len(buttons) != 1 || buttons[0].Label != ActionOf(report.Silence).Label || AlarmAdvice(raised) != "" {
		t.Errorf("%+v, %q", buttons, AlarmAdvice(raised))
	}
}
