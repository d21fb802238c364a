-- Each statement commits by itself. If the second fails, the next run adds the staged payments again.
create table staged (account int, amount int);
create table ledger (account int, amount int);

create task post warehouse = compute_wh schedule = '1 minute' as
begin
  insert into ledger select account, amount from staged;
  delete from staged;
end;
alter task post resume;
