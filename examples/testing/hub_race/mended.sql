-- MERGE locks the hub, so the second load sees the keys of the first.
create table hub_customer (customer int);

create table web (customer int);
create stream web_arrivals on table web append_only = true;
create task load_web warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('web_arrivals') as
  merge into hub_customer h using (select distinct customer from web_arrivals) a on h.customer = a.customer
  when not matched then insert (customer) values (a.customer);

create table shop (customer int);
create stream shop_arrivals on table shop append_only = true;
create task load_shop warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('shop_arrivals') as
  merge into hub_customer h using (select distinct customer from shop_arrivals) a on h.customer = a.customer
  when not matched then insert (customer) values (a.customer);

alter task load_web resume;
alter task load_shop resume;
