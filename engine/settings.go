package engine

import (
	"cmp"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/settings"
)

// userSettings are the settings, with what is derived from them.
type userSettings struct {
	settings.Settings
	catalog  *catalog.Catalog
	fallback fallback
	// problem is why these are not the user's own, but made from the fallback.
	problem error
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
		next := userSettings{Settings: values, fallback: fallbackOf(values)}
		if err == nil {
			next.catalog, err = catalog.New(values.Programs)
		}
		if err != nil {
			return userSettings{}, err
		}
		loaded, version = next, now
		return loaded, nil
	}
}

// refreshSettings makes the current settings the engine's, or the fallback if they are broken.
func (e *Engine) refreshSettings() error {
	loaded, err := e.loadSettings()
	if err != nil {
		loaded, err = e.fallBack(err)
	}
	if err != nil {
		return err
	}
	e.settings = loaded
	return e.scanner.Use(loaded.catalog)
}

// Settings returns the current settings, or why they cannot be used.
func (e *Engine) Settings() (settings.Settings, error) {
	err := e.refreshSettings()
	return e.settings.Settings, cmp.Or(err, e.settings.problem)
}

// AgentTypes lists the types of agent that the catalogue and the settings know.
func (e *Engine) AgentTypes() ([]string, error) {
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	return e.settings.catalog.AgentTypes(), nil
}
