-- The table keeps its changes for longer than any month.
create table usage (units int) max_data_extension_time_in_days = 45;
create table billed (units int);
create stream unbilled on table usage append_only = true;

create task bill_monthly warehouse = compute_wh schedule = 'using cron 0 6 28 * * UTC'
  as insert into billed select units from unbilled;
alter task bill_monthly resume;
