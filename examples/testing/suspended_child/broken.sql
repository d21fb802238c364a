-- Only the root is resumed, so the graph runs without its child.
create table orders (id int);
create table invoices (id int);
create table parcels (id int);
create stream to_bill on table orders append_only = true;
create stream to_ship on table invoices append_only = true;

create task bill warehouse = compute_wh schedule = '1 minute'
  as insert into invoices select id from to_bill;
create task ship warehouse = compute_wh after bill
  as insert into parcels select id from to_ship;
alter task bill resume;
