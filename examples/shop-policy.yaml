# A shop's written policy for its support agent, as rules. Try it:
#
#   checksix audit runs.jsonl --policy examples/shop-policy.yaml
#
# The shop and its tools are the retail domain of tau2-bench (Sierra, MIT).
rules:
  - name: one-call-at-a-time
    require: "!calls.exists(c, c.state == 'open')"
    message: Wait for the result of one call before you make the next.

  - name: customer-identified
    tools: ["get_*", "cancel_*", "modify_*", "return_*", "exchange_*"]
    require: calls.exists(c, c.tool.startsWith('find_user_id_by_') && c.state == 'ok')
    message: First find the customer by email, or by name and zip code, even if they gave you their id.

  - name: own-profile-only
    tools: [get_user_details, modify_user_address]
    require: >
      calls.filter(c, c.tool.startsWith('find_user_id_by_') && c.state == 'ok').all(c, c.output == args.user_id)
    message: You can help only one customer in a conversation.

  - name: own-orders-only
    tools: ["*_order", "*_order_items", "modify_pending_order_*"]
    require: >
      calls.filter(c, c.tool == 'get_order_details' && c.state == 'ok' && c.args.order_id == args.order_id).all(order,
        calls.exists(c, c.tool.startsWith('find_user_id_by_') && c.output == order.output.user_id))
    message: This order belongs to another customer.

  - name: customer-agreed
    tools: ["cancel_*", "modify_*", "return_*", "exchange_*"]
    require: user.matches(r'(?i)\b(yes|yeah|yep|confirm|confirmed|go ahead|proceed)\b')
    message: List the details of this change, and wait for the customer to say yes.

  - name: pending-only
    tools: [cancel_pending_order, "modify_pending_order_*"]
    require: >
      calls.exists(c, c.tool == 'get_order_details' && c.state == 'ok'
        && c.args.order_id == args.order_id && c.output.status == 'pending')
    message: Only a pending order can be cancelled or modified. Look it up first.

  - name: delivered-only
    tools: ["return_*", "exchange_*"]
    require: >
      calls.exists(c, c.tool == 'get_order_details' && c.state == 'ok'
        && c.args.order_id == args.order_id && c.output.status == 'delivered')
    message: Only a delivered order can be returned or exchanged. Look it up first.

  # Each of these four takes the order out of the status in which it was looked up.
  - name: order-still-open
    tools: ["cancel_*", "modify_pending_order_*", "return_*", "exchange_*"]
    require: >
      !calls.exists(c, c.state != 'failed' && c.tool in ['cancel_pending_order', 'modify_pending_order_items',
        'return_delivered_order_items', 'exchange_delivered_order_items'] && c.args.order_id == args.order_id)
    message: This order was already cancelled, returned, exchanged or given new items, and cannot be changed again.

  - name: once-for-each-order
    tools: [modify_pending_order_address, modify_pending_order_payment]
    require: "!calls.exists(c, c.tool == tool && c.state != 'failed' && c.args.order_id == args.order_id)"
    message: This change can be made only once to an order.

  - name: cancellation-reason
    tools: [cancel_pending_order]
    require: args.reason in ['no longer needed', 'ordered by mistake']
    message: The reason must be "no longer needed" or "ordered by mistake". Ask which.

  - name: another-payment-method
    tools: [modify_pending_order_payment]
    require: >
      calls.filter(c, c.tool == 'get_order_details' && c.state == 'ok' && c.args.order_id == args.order_id)
        .all(c, c.output.payment_history[0].payment_method_id != args.payment_method_id)
    message: The new payment method must differ from the one that paid for the order.

  - name: gift-card-covers-the-order
    tools: [modify_pending_order_payment]
    require: >
      !args.payment_method_id.startsWith('gift_card')
      || calls.exists(profile, profile.tool == 'get_user_details' && profile.state == 'ok'
        && calls.exists(c, c.tool == 'get_order_details' && c.state == 'ok' && c.args.order_id == args.order_id
          && profile.output.payment_methods[args.payment_method_id].balance >= c.output.payment_history[0].amount))
    message: A gift card must hold enough to pay for the whole order. Check its balance.

  - name: same-product-in-stock
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    require: >
      size(args.new_item_ids) == size(args.item_ids) && args.new_item_ids.all(id, !(id in args.item_ids)
        && calls.exists(product, product.tool == 'get_product_details' && product.state == 'ok'
          && id in product.output.variants && product.output.variants[id].available
          && calls.exists(c, c.tool == 'get_order_details' && c.state == 'ok' && c.args.order_id == args.order_id
            && c.output.items.exists(old, old.item_id in args.item_ids && old.product_id == product.output.product_id))))
    message: Each item can be swapped only for another variant of the same product that is in stock. Look it up first.

  - name: gift-card-covers-the-difference
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    require: >
      !args.payment_method_id.startsWith('gift_card')
      || calls.exists(profile, profile.tool == 'get_user_details' && profile.state == 'ok'
        && calls.exists(order, order.tool == 'get_order_details' && order.state == 'ok'
          && order.args.order_id == args.order_id
          && profile.output.payment_methods[args.payment_method_id].balance >=
            args.new_item_ids.map(id, calls.filter(c, c.tool == 'get_product_details' && c.state == 'ok'
              && id in c.output.variants)[0].output.variants[id].price).sum()
            - args.item_ids.map(id, order.output.items.filter(item, item.item_id == id)[0].price).sum()))
    message: A gift card must hold enough to pay the difference in price. Check its balance.

  - name: refund-destination
    tools: [return_delivered_order_items]
    require: >
      calls.exists(c, c.state == 'ok' && (
        c.tool == 'get_order_details' && c.args.order_id == args.order_id
          && c.output.payment_history[0].payment_method_id == args.payment_method_id
        || c.tool == 'get_user_details' && args.payment_method_id.startsWith('gift_card')
          && args.payment_method_id in c.output.payment_methods))
    message: A refund goes to the method that paid for the order, or to a gift card that the customer already has.
