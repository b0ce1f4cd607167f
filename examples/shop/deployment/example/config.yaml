# The example's three sources. To use your own, delete this folder and replace catalog/.
version: 1
ops_listen: {{address "example ops"}}
sources:
  crm: {{address "crm"}}
  billing: {{address "billing"}}
  orders: {{address "orders"}}
