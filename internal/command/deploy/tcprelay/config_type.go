package tcprelay

// Config is a relay's config.yaml, for the JSON Schema that is derived from it.
type Config = config
