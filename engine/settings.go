package engine

import (
	"fmt"
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/settings"
)

// userSettings are the settings, with what is derived from them.
type userSettings struct {
	settings.Settings
	entries []settings.Entry // the whitelist as it is written
	catalog *catalog.Catalog
}

func (s userSettings) inForce(now time.Time) []settings.Entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e settings.Entry) bool { return !e.Until.IsZero() && e.Until.Before(now) })
}

// settingsFiles returns a loader that reads the files again only when they have changed.
func settingsFiles(paths config.Paths) func() (userSettings, error) {
	var (
		loaded  userSettings
		version config.Version
	)
	return func() (userSettings, error) {
		now := config.Stamp(paths)
		if loaded.catalog != nil && now == version {
			return loaded, nil
		}
		values, err := config.Load(paths)
		next := userSettings{Settings: values}
		if err == nil {
			next.entries, err = config.Entries(paths)
		}
		if err == nil {
			next.catalog, err = catalog.New(values.Programs)
		}
		if err != nil {
			return userSettings{}, fmt.Errorf("nothing is reaped until the settings are fixed: %w", err)
		}
		loaded, version = next, now
		return loaded, nil
	}
}

// Settings returns the current settings, and makes them the engine's.
func (e *Engine) Settings() (settings.Settings, error) {
	loaded, err := e.loadSettings()
	if err != nil {
		return settings.Settings{}, err
	}
	e.settings = loaded
	return loaded.Settings, e.scanner.Use(loaded.catalog)
}

// AgentTypes lists the types of agent that the catalogue and the settings know.
func (e *Engine) AgentTypes() ([]string, error) {
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	return e.settings.catalog.AgentTypes(), nil
}
