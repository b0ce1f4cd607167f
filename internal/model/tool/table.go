package tool

import _ "embed"

// The tools.
const (
	GetEntityContext     Name = "get_entity_context"
	CompareEntitySources Name = "compare_entity_sources"
	SearchEntityData     Name = "search_entity_data"
	DescribeEntityModel  Name = "describe_entity_model"
	AggregateEntityData  Name = "aggregate_entity_data"
)

var (
	//go:embed schemas/get.input.json
	getInput string
	//go:embed schemas/compare.input.json
	compareInput string
	//go:embed schemas/entity.output.json
	entityOutput string
	//go:embed schemas/search.input.json
	searchInput string
	//go:embed schemas/model.input.json
	modelInput string
	//go:embed schemas/model.output.json
	modelOutput string
	//go:embed schemas/aggregate.input.json
	aggregateInput string
	//go:embed schemas/aggregate.output.json
	aggregateOutput string
)

var table = []Spec{
	{
		Name:  GetEntityContext,
		Title: "Get an entity from every source",
		Description: "Fetch one entity from every system that holds it. Returns each source's records with sensitive values replaced, " +
			"the places where the sources disagree, and links to related subjects.",
		Tier:         Read,
		InputSchema:  getInput,
		OutputSchema: entityOutput,
		Plan:         PlanRead,
		View:         ViewRecords,
	},
	{
		Name:  CompareEntitySources,
		Title: "Compare what the sources say about an entity",
		Description: "Compare one entity across the systems that hold it. Returns every finding, agreement included, " +
			"and only the protected fields that the findings name.",
		Tier:         Read,
		InputSchema:  compareInput,
		OutputSchema: entityOutput,
		Plan:         PlanRead,
		View:         ViewComparison,
	},
	{
		Name:  SearchEntityData,
		Title: "Search for entities",
		Description: "Find records of one entity type by the filters that describe_entity_model lists. Returns protected records without " +
			"their free text, and links with which to fetch each subject in full.",
		Tier:         Search,
		InputSchema:  searchInput,
		OutputSchema: entityOutput,
		Plan:         PlanSearch,
		View:         ViewHits,
	},
	{
		Name:         DescribeEntityModel,
		Title:        "Describe what can be asked",
		Description:  "Start here. Lists the entity types that you can read, their fields, how each field is protected, and what can be searched. Returns no data.",
		Tier:         Describe,
		InputSchema:  modelInput,
		OutputSchema: modelOutput,
		Plan:         PlanDescribe,
		View:         ViewModel,
	},
	{
		Name:         AggregateEntityData,
		Title:        "Count, total and rank",
		Description:  "Count, total, average or rank the records of one entity type, in groups, without reading them.",
		Tier:         Search,
		InputSchema:  aggregateInput,
		OutputSchema: aggregateOutput,
		Plan:         PlanSearch,
		View:         ViewGroups,
	},
}
