-- The old half of an update is left alone, and the new half is applied.
create table customers (id int, tier varchar);
create table replica (id int, tier varchar);
create stream changed on table customers;

create task replicate warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('changed') as
  merge into replica r using changed c on r.id = c.id
  when matched and c.metadata$action = 'DELETE' and not c.metadata$isupdate then delete
  when matched and c.metadata$action = 'INSERT' then update set tier = c.tier
  when not matched and c.metadata$action = 'INSERT' then insert values (c.id, c.tier);
alter task replicate resume;
