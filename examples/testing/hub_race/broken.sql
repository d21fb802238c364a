-- Two sources load one hub at the same time. INSERT takes no lock, so both can find a key missing.
create table hub_customer (customer int);

create table web (customer int);
create stream web_arrivals on table web append_only = true;
create task load_web warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('web_arrivals') as
  insert into hub_customer select distinct customer from web_arrivals a
  where not exists (select 1 from hub_customer h where h.customer = a.customer);

create table shop (customer int);
create stream shop_arrivals on table shop append_only = true;
create task load_shop warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('shop_arrivals') as
  insert into hub_customer select distinct customer from shop_arrivals a
  where not exists (select 1 from hub_customer h where h.customer = a.customer);

alter task load_web resume;
alter task load_shop resume;
