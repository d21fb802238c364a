-- Every order is kept, and the join is made when the view is read.
create table customers (id int, tier varchar);
create table orders (id int, customer int);
create table facts (id int, customer int);
create view sales as select f.id, c.tier from facts f join customers c on c.id = f.customer;
create stream new_orders on table orders append_only = true;

create task load_sales warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('new_orders') as
  insert into facts select id, customer from new_orders;
alter task load_sales resume;
