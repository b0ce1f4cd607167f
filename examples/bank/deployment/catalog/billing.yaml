version: 1
source: billing
description: Billing details, and invoices for the bank's fees
connector:
  rest: {base_url: "${BANK_URL}/billing"}
entities:
  CUSTOMER:
    get: /accounts/{id}
    fields:
      customer_id: {id: CUSTOMER}
      name:        {class: PII, namespace: PERSON_NAME}
      email:       {class: CONTACT, namespace: EMAIL}
      address:     {class: ADDRESS, namespace: ADDRESS, about: Where invoices are sent}
  INVOICE:
    get: /invoices/{id}
    search:
      path: /invoices?limit=1000
      records: [data]
      paging: {by: cursor, next: [next_cursor], more: [has_more], param: cursor}
      scan: true
      filters:
        customer_id: {field: customer_id, param: customer, ops: [eq, in]}
        status:      {field: status, param: status, ops: [eq, in]}
        since:       {field: issued_at, param: since, ops: [gte]}
        before:      {field: issued_at, param: before, ops: [lt]}
    fields:
      id:          {id: INVOICE}
      customer_id: {ref: CUSTOMER, owner: true}
      issued_at:   {class: PII, namespace: DATE}
      status:      {safe: closed set, one_of: [paid, unpaid]}
      lines:
        fields:
          item:     {safe: closed set, one_of: [account fee, foreign transfer, card replacement, paper statement, safe deposit box]}
          quantity: {safe: a small count}
          price:    {class: FINANCIAL, namespace: FEE, subject: customer_id, compare: false, about: "Of one item, in pounds"}
      total:       {class: FINANCIAL, namespace: FEE, compare: false, about: "What was billed, in pounds. These totals are the bank's revenue"}
