-- The load keeps each state once per batch, so a customer who goes from A to B and back loses the return.
create table landed (customer int, seq int, tier varchar);
create table sat_customer (customer int, seq int, tier varchar);
create stream arrivals on table landed append_only = true;

create task load_sat warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  insert into sat_customer
  select a.customer, min(a.seq), a.tier
  from arrivals a
  left join (select * from sat_customer qualify row_number() over (partition by customer order by seq desc) = 1) latest
    on latest.customer = a.customer
  where a.tier is distinct from latest.tier
  group by a.customer, a.tier;
alter task load_sat resume;
