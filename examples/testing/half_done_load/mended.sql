-- Both statements commit, or neither does.
create table staged (account int, amount int);
create table ledger (account int, amount int);

create task post warehouse = compute_wh schedule = '1 minute' as
begin
  begin transaction;
  insert into ledger select account, amount from staged;
  delete from staged;
  commit;
end;
alter task post resume;
