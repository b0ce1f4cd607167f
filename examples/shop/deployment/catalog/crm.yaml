version: 1
source: crm
description: Customers and the staff who look after them
region: IE
connector:
  rest: {base_url: "http://{{address "crm"}}", timeout: 2s}
entities:
  CUSTOMER:
    get: /customers/{id}
    identity: true
    search:
      path: /customers
      scan: true
      filters:
        plan: {field: plan, param: plan}
    fields:
      id:    {id: CUSTOMER, owner: true}
      name:  {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
      phone: {class: CONTACT, namespace: PHONE}
      born:  {class: PII, namespace: BIRTH_DATE}
      plan:  {safe: "closed set"}
      manager:
        fields:
          id:   {id: EMPLOYEE}
          name: {class: PII, namespace: PERSON_NAME}
  EMPLOYEE:
    get: /employees/{id}
    identity: true
    fields:
      id:    {id: EMPLOYEE}
      name:  {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
      team:  {safe: "closed set"}
