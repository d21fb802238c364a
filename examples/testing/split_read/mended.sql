-- Inside one transaction both statements see the same changes.
create table orders (id int);
create table invoices (id int);
create table parcels (id int);
create stream new_orders on table orders append_only = true;

create task fulfil warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('new_orders') as
begin
  begin transaction;
  insert into invoices select id from new_orders;
  insert into parcels select id from new_orders;
  commit;
end;
alter task fulfil resume;
