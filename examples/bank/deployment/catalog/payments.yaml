version: 1
source: payments
description: What customers have bought or paid out
connector:
  rest: {base_url: "${BANK_URL}/payments"}
entities:
  PAYMENT:
    get: /payments/{id}
    search:
      path: /payments?limit=1000
      records: [data]
      paging: {by: cursor, next: [next_cursor], more: [has_more], param: cursor}
      scan: true
      filters:
        customer_id:      {field: customer_id, param: customer, ops: [eq, in]}
        status:           {field: status, param: status, ops: [eq, in]}
        since:            {field: created_at, param: since, ops: [gte]}
        before:           {field: created_at, param: before, ops: [lt]}
        device_id:        {field: device_id, param: device, ops: [eq, in], pivot: true}
        ip:               {field: ip, param: ip, ops: [eq, in], pivot: true}
        payout_iban:      {field: payout_iban, param: iban_normal, ops: [eq, in], pivot: true, normalized: true}
        delivery_address: {field: delivery_address, param: address_normal, ops: [eq, in], pivot: true, normalized: true}
    fields:
      id:               {id: PAYMENT}
      customer_id:      {ref: CUSTOMER, owner: true}
      kind:             {safe: closed set, one_of: [purchase, payout]}
      amount:           {class: FINANCIAL, namespace: FINANCIAL_VALUE, about: In pounds}
      created_at:       {class: PII, namespace: DATE}
      status:           {safe: closed set, one_of: [settled, held, declined, refunded], about: A held payment waits for a fraud review}
      country:          {safe: closed set, one_of: [GB, IE, DE, FR, NL, ES, PL, PT], about: Where the payment was made from}
      device_id:        {class: PII, namespace: DEVICE, about: A household can share one}
      ip:               {class: PII, namespace: IP_ADDRESS, about: Strangers on a public network share one}
      payout_iban:      {class: BANKING, namespace: BANK_ACCOUNT, about: Only a payout has one}
      delivery_address: {class: ADDRESS, namespace: ADDRESS, about: Only a purchase has one}
