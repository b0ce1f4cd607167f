{{template "head" "bus"}}

listen: {{address "bus"}}
store_dir: store
