-- An order that comes before its customer is dropped by the join, and the stream moves on.
create table customers (id int, tier varchar);
create table orders (id int, customer int);
create table sales (id int, tier varchar);
create stream new_orders on table orders append_only = true;

create task load_sales warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('new_orders') as
  insert into sales select o.id, c.tier from new_orders o join customers c on c.id = o.customer;
alter task load_sales resume;
