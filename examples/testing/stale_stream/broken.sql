-- The task runs monthly, and a stream that is not consumed lasts 14 days.
create table usage (units int);
create table billed (units int);
create stream unbilled on table usage append_only = true;

create task bill_monthly warehouse = compute_wh schedule = 'using cron 0 6 28 * * UTC'
  as insert into billed select units from unbilled;
alter task bill_monthly resume;
