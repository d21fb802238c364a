-- The hub trims its key before hashing and the satellite does not, so a padded key is an orphan.
create table landed (code varchar, tier varchar);
create table hub_customer (hk varchar, code varchar);
create table sat_customer (hk varchar, tier varchar);
create stream arrivals on table landed append_only = true;

create task load_vault warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
begin
  begin transaction;
  merge into hub_customer h using (select distinct trim(code) code from arrivals) a on h.hk = md5(a.code)
  when not matched then insert values (md5(a.code), a.code);
  insert into sat_customer select md5(code), tier from arrivals;
  commit;
end;
alter task load_vault resume;
