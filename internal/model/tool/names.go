package tool

// Names lists the tools.
func Names() []Name {
	return []Name{GetEntityContext, CompareEntitySources, SearchEntityData, DescribeEntityModel}
}
