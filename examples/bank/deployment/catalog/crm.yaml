version: 1
source: crm
description: Customers, and the reps who look after them
region: GB
connector:
  rest: {base_url: "${BANK_URL}/crm"}
entities:
  CUSTOMER:
    get: /customers/{id}
    identity: true
    search:
      path: /customers?limit=1000
      records: [data]
      paging: &paging {by: cursor, next: [next_cursor], more: [has_more], param: cursor}
      scan: true
      filters:
        id:         {field: id, param: id, ops: [eq, in]}
        name:       {field: name, param: name_normal, normalized: true, reason: callers give it to find their account}
        email:      {field: email, param: email_normal, normalized: true, reason: callers give it to find their account}
        phone:      {field: phone, param: phone_normal, normalized: true, reason: callers give it to find their account}
        country:    {field: country, param: country, ops: [eq, in]}
        rep_id:     {field: rep_id, param: rep, ops: [eq, in]}
        updated_at: {field: updated_at, param: updated_since, ops: [gte]}
    fields:
      id:         {id: CUSTOMER, owner: true}
      name:       {class: PII, namespace: PERSON_NAME}
      email:      {class: CONTACT, namespace: EMAIL}
      phone:      {class: CONTACT, namespace: PHONE}
      born:       {class: PII, namespace: BIRTH_DATE}
      address:    {class: ADDRESS, namespace: ADDRESS}
      country:    {safe: closed set, one_of: [GB, IE, DE, FR, NL, ES, PL, PT], about: Where the customer lives}
      rep_id:     {ref: EMPLOYEE, about: The rep who looks after the customer}
      updated_at: {class: PII, namespace: DATE, about: When any field last changed}
  EMPLOYEE:
    get: /reps/{id}
    identity: true
    search:
      path: /reps
      records: [data]
      paging: *paging
      scan: true
    fields:
      id:    {id: EMPLOYEE}
      name:  {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
