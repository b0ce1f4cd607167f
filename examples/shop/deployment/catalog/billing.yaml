version: 1
source: billing
description: Invoices, by customer
connector:
  rest: {base_url: "http://{{address "billing"}}", timeout: 2s}
entities:
  CUSTOMER:
    get: /customers/{id}/invoices
    records: [items]
    fields:
      number:   {id: INVOICE}
      customer: {ref: CUSTOMER, owner: true}
      billedTo: {class: PII, namespace: PERSON_NAME}
      email:    {class: CONTACT, namespace: EMAIL}
      total:    {class: FINANCIAL, namespace: FINANCIAL_VALUE}
      status:   {safe: "closed set"}
      payToken: {class: CREDENTIAL}
