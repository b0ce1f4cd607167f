package compose

// PluginConfig is a plugin's container.yaml, for the JSON Schema that is derived from it.
type PluginConfig = pluginConfig
