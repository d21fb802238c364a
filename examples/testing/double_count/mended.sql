-- A payment is booked only if its id is new.
create table payments (id int, amount int);
create table ledger (id int, amount int);
create stream arrivals on table payments append_only = true;

create task book warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  merge into ledger l using (select distinct id, amount from arrivals) a on l.id = a.id
  when not matched then insert values (a.id, a.amount);
alter task book resume;
