version: 1
source: helpdesk
description: What customers have written to the help desk
region: GB
connector:
  rest: {base_url: "${BANK_URL}/helpdesk"}
entities:
  TICKET:
    get: /tickets/{id}
    search:
      path: /tickets?limit=1000
      records: [data]
      paging: {by: cursor, next: [next_cursor], more: [has_more], param: cursor}
      scan: true
      filters:
        customer_id: {field: customer_id, param: customer, ops: [eq, in]}
        rep_id:      {field: rep_id, param: rep, ops: [eq, in]}
        status:      {field: status, param: status, ops: [eq, in]}
        updated_at:  {field: updated_at, param: updated_since, ops: [gte]}
        body:        {field: body, param: q, terms: [chargeback, refund, fraud, declined]}
    fields:
      id:          {id: TICKET}
      customer_id: {ref: CUSTOMER, owner: true}
      rep_id:      {ref: EMPLOYEE, about: The rep who handles the ticket}
      status:      {safe: closed set, one_of: [open, closed]}
      opened_at:   {class: PII, namespace: DATE}
      updated_at:  {class: PII, namespace: DATE, about: When any field last changed}
      body:        {text: true, about: The customer's message}
