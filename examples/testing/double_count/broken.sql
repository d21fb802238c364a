-- The sender delivers at least once, and each delivery is booked.
create table payments (id int, amount int);
create table ledger (id int, amount int);
create stream arrivals on table payments append_only = true;

create task book warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  insert into ledger select id, amount from arrivals;
alter task book resume;
