-- Each consumer has a stream of its own.
create table orders (id int);
create table invoices (id int);
create table parcels (id int);
create stream orders_to_bill on table orders append_only = true;
create stream orders_to_ship on table orders append_only = true;

create task bill warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('orders_to_bill')
  as insert into invoices select id from orders_to_bill;
create task ship warehouse = compute_wh schedule = '2 minutes'
  when system$stream_has_data('orders_to_ship')
  as insert into parcels select id from orders_to_ship;
alter task bill resume;
alter task ship resume;
