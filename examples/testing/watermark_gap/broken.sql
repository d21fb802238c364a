-- The load takes the rows above the highest id so far, and never sees one that comes late.
create table payments (id int, amount int);
create table ledger (id int, amount int);

create task book warehouse = compute_wh schedule = '1 minute' as
  insert into ledger select id, amount from payments where id > (select coalesce(max(id), 0) from ledger);
alter task book resume;
