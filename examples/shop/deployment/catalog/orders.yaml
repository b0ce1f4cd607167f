version: 1
source: orders
description: Orders and their delivery notes
region: IE
connector:
  rest: {base_url: "http://{{address "orders"}}", timeout: 2s}
entities:
  CUSTOMER:
    get: /orders?customer={id}
    fields:
      order:    {id: ORDER}
      customer: {ref: CUSTOMER, owner: true}
      shipTo:   {class: PII, namespace: PERSON_NAME}
      phone:    {class: CONTACT, namespace: PHONE}
      note:     {text: true}
