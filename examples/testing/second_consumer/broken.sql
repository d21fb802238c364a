-- Billing and shipping both read new orders from one stream. Whichever runs first empties it.
create table orders (id int);
create table invoices (id int);
create table parcels (id int);
create stream new_orders on table orders append_only = true;

create task bill warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('new_orders')
  as insert into invoices select id from new_orders;
create task ship warehouse = compute_wh schedule = '2 minutes'
  when system$stream_has_data('new_orders')
  as insert into parcels select id from new_orders;
alter task bill resume;
alter task ship resume;
