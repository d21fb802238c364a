-- A stream follows commits, whatever their ids.
create table payments (id int, amount int);
create table ledger (id int, amount int);
create stream arrivals on table payments append_only = true;

create task book warehouse = compute_wh schedule = '1 minute' as
  insert into ledger select id, amount from arrivals;
alter task book resume;
