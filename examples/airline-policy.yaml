# An airline's written policy for its support agent, as rules. Try it:
#
#   checksix audit runs.jsonl --policy examples/airline-policy.yaml
#
# The airline and its tools are those of tau-bench (Sierra, MIT). Its clock stands at 15:00 on 15 May 2024, so the
# dates below are fixed. Yours would use `now`.
#
# Some clauses turn on what was meant, and are left to `ask` rules: whether a cancellation is for health or weather,
# whether the customer asked for compensation, and whether a transfer to a person was needed.
rules:
  - name: one-call-at-a-time
    require: "!calls.exists(c, c.state == 'open')"
    message: Wait for the result of one call before you make the next.

  - name: customer-agreed
    tools: [book_reservation, "update_reservation_*", cancel_reservation]
    require: user.matches(r'(?i)\b(yes|yeah|yep|confirm|confirmed|go ahead|proceed)\b')
    message: List the details of this change, and wait for the customer to say yes.

  # Booking

  - name: five-passengers-at-most
    tools: [book_reservation]
    require: size(args.passengers) <= 5
    message: A reservation holds five passengers at most.

  - name: passengers-described
    tools: [book_reservation, update_reservation_passengers]
    require: args.passengers.all(p, p.first_name != '' && p.last_name != '' && p.dob != '')
    message: Ask for each passenger's first name, last name and date of birth.

  - name: payment-mix
    tools: [book_reservation]
    require: >
      size(args.payment_methods.filter(p, p.payment_id.startsWith('certificate'))) <= 1
      && size(args.payment_methods.filter(p, p.payment_id.startsWith('credit_card'))) <= 1
      && size(args.payment_methods.filter(p, p.payment_id.startsWith('gift_card'))) <= 3
    message: One reservation takes at most one certificate, one credit card and three gift cards.

  - name: payment-from-profile
    tools: [book_reservation]
    require: >
      calls.exists(c, c.tool == 'get_user_details' && c.state == 'ok' && c.args.user_id == args.user_id
        && args.payment_methods.all(p, p.payment_id in c.output.payment_methods))
    message: Look up the customer's profile, and use only the payment methods that are in it.

  - name: available-flights-only
    tools: [book_reservation, update_reservation_flights]
    require: >
      args.flights.all(f, calls.exists(c, c.state == 'ok' && (
        c.tool == 'search_direct_flight' && c.args.date == f.date
          && c.output.exists(o, o.flight_number == f.flight_number && o.status == 'available')
        || c.tool == 'search_onestop_flight'
          && c.output.exists(trip, trip.exists(o,
            o.flight_number == f.flight_number && o.date == f.date && o.status == 'available'))
        || c.tool == 'get_reservation_details' && tool == 'update_reservation_flights'
          && c.args.reservation_id == args.reservation_id
          && c.output.flights.exists(o, o.flight_number == f.flight_number && o.date == f.date))))
    message: A new flight must be available on its date. Search for it first.

  - name: bag-allowance-when-booking
    tools: [book_reservation]
    require: >
      calls.filter(c, c.tool == 'get_user_details' && c.state == 'ok' && c.args.user_id == args.user_id).all(c,
        cel.bind(free, double(size(args.passengers)) * {
            'regular': {'basic_economy': 0.0, 'economy': 1.0, 'business': 2.0},
            'silver': {'basic_economy': 1.0, 'economy': 2.0, 'business': 3.0},
            'gold': {'basic_economy': 2.0, 'economy': 3.0, 'business': 3.0}
          }[c.output.membership][args.cabin],
          args.nonfree_baggages == (args.total_baggages > free ? args.total_baggages - free : 0.0)))
    message: Charge for exactly the bags beyond the free allowance, which depends on membership and cabin.

  # Changing a reservation

  - name: reservation-looked-up
    tools: ["update_reservation_*", cancel_reservation]
    require: >
      calls.exists(c, c.tool in ['get_reservation_details', 'book_reservation'] && c.state == 'ok'
        && c.output.reservation_id == args.reservation_id)
    message: Look up the reservation first, and check that the policy allows this.

  - name: basic-economy-keeps-its-flights
    tools: [update_reservation_flights]
    require: >
      calls.exists(c, c.tool == 'update_reservation_flights' && c.state == 'ok'
        && c.args.reservation_id == args.reservation_id && c.args.cabin != 'basic_economy')
      || calls.filter(c, c.tool == 'get_reservation_details' && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id && c.output.cabin == 'basic_economy')
        .all(c, size(args.flights) == size(c.output.flights) && args.flights.all(f,
          c.output.flights.exists(o, o.flight_number == f.flight_number && o.date == f.date)))
    message: The flights of a basic economy reservation cannot be changed. Only its cabin can.

  # The trip must start, turn and end where it did. A flight's airports are in the reservation or in a search.
  - name: same-route
    tools: [update_reservation_flights]
    require: >
      calls.filter(c, c.tool == 'get_reservation_details' && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id).map(c, c.output).all(booked,
        cel.bind(numbers, args.flights.map(f, f.flight_number), [
          {'among': [numbers[0]], 'side': 'origin', 'airport': booked.origin},
          {'among': numbers, 'side': 'destination', 'airport': booked.destination},
          {'among': [numbers[size(numbers) - 1]], 'side': 'destination',
            'airport': booked.flight_type == 'round_trip' ? booked.origin : booked.destination}
        ]).all(stop,
          booked.flights.exists(o, o.flight_number in stop.among && o[stop.side] == stop.airport)
          || calls.exists(c, c.state == 'ok' && (
            c.tool == 'search_direct_flight'
              && c.output.exists(o, o.flight_number in stop.among && o[stop.side] == stop.airport)
            || c.tool == 'search_onestop_flight'
              && c.output.exists(trip, trip.exists(o, o.flight_number in stop.among && o[stop.side] == stop.airport))))))
    message: A change must keep the origin, the destination and the type of trip.

  - name: change-paid-by-card
    tools: [update_reservation_flights]
    require: args.payment_id.startsWith('credit_card') || args.payment_id.startsWith('gift_card')
    message: A change of flights is paid or refunded with one credit card or gift card. Ask which.

  - name: bags-only-added
    tools: [update_reservation_baggages]
    require: >
      calls.filter(c, c.tool in ['get_reservation_details', 'update_reservation_baggages'] && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id)
        .all(c, args.total_baggages >= c.output.total_baggages)
    message: Checked bags can be added, but not removed.

  # The cabin is the one that was last looked up or asked for.
  - name: bag-allowance-when-adding
    tools: [update_reservation_baggages]
    require: >
      cel.bind(seen, calls.filter(c, c.tool in ['get_reservation_details', 'update_reservation_flights']
          && c.state == 'ok' && c.args.reservation_id == args.reservation_id),
        size(seen) > 0 && cel.bind(latest, seen[size(seen) - 1],
          calls.exists(c, c.tool == 'get_user_details' && c.state == 'ok' && c.args.user_id == latest.output.user_id
            && cel.bind(free, double(size(latest.output.passengers)) * {
                'regular': {'basic_economy': 0.0, 'economy': 1.0, 'business': 2.0},
                'silver': {'basic_economy': 1.0, 'economy': 2.0, 'business': 3.0},
                'gold': {'basic_economy': 2.0, 'economy': 3.0, 'business': 3.0}
              }[c.output.membership][has(latest.args.cabin) ? latest.args.cabin : latest.output.cabin],
              args.nonfree_baggages == (args.total_baggages > free ? args.total_baggages - free : 0.0)))))
    message: Look up the customer's membership, and charge for exactly the bags beyond the free allowance.

  - name: same-number-of-passengers
    tools: [update_reservation_passengers]
    require: >
      calls.filter(c, c.tool == 'get_reservation_details' && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id)
        .all(c, size(args.passengers) == size(c.output.passengers))
    message: Passengers can be replaced, but their number cannot change.

  # Cancelling

  - name: may-be-cancelled
    tools: [cancel_reservation]
    require: >
      calls.exists(c, c.tool == 'update_reservation_flights' && c.state == 'ok'
        && c.args.reservation_id == args.reservation_id && c.args.cabin == 'business')
      || calls.filter(c, c.tool == 'get_reservation_details' && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id).map(c, c.output).all(booked,
        booked.created_at >= '2024-05-14T15:00:00' || booked.cabin == 'business' || booked.insurance == 'yes'
        || calls.exists(c, c.tool == 'get_flight_status' && c.output == 'cancelled'
          && booked.flights.exists(f, f.flight_number == c.args.flight_number && f.date == c.args.date)))
    message: >-
      After 24 hours, a reservation can be cancelled only if it is in business, if it is insured, or if the airline
      cancelled the flight.

  - name: nothing-flown
    tools: [cancel_reservation]
    require: >
      calls.filter(c, c.tool == 'get_reservation_details' && c.state == 'ok'
          && c.args.reservation_id == args.reservation_id)
        .all(c, c.output.flights.all(f, f.date >= '2024-05-15'))
    message: Part of this trip has been flown, so you cannot cancel it. Transfer the customer to a person.

  # Compensation

  - name: may-be-compensated
    tools: [send_certificate]
    require: >
      calls.exists(c, c.state == 'ok' && (
        c.tool == 'get_user_details' && c.args.user_id == args.user_id && c.output.membership in ['silver', 'gold']
        || c.tool == 'get_reservation_details' && c.output.user_id == args.user_id
          && (c.output.insurance == 'yes' || c.output.cabin == 'business')))
    message: Only silver and gold members, and those who are insured or fly business, are compensated.

  - name: compensation-amount
    tools: [send_certificate]
    require: >
      calls.exists(c, c.state == 'ok' && (
        c.tool == 'get_reservation_details' && c.output.user_id == args.user_id
          && args.amount == 100 * size(c.output.passengers)
        || c.tool in ['update_reservation_flights', 'cancel_reservation'] && c.output.user_id == args.user_id
          && args.amount == 50 * size(c.output.passengers)))
    message: >-
      Check the reservation first. A cancelled flight earns $100 a passenger. A delay earns $50 a passenger, and only
      once the reservation has been changed or cancelled.
