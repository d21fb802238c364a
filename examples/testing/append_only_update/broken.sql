-- The source is updated in place, and an append-only stream shows only inserts.
create table customers (id int, tier varchar);
create table replica (id int, tier varchar);
create stream changed on table customers append_only = true;

create task replicate warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('changed') as
  merge into replica r
  using (select * from changed where not (metadata$action = 'DELETE' and metadata$isupdate)) c
  on r.id = c.id
  when matched and c.metadata$action = 'DELETE' then delete
  when matched then update set tier = c.tier
  when not matched and c.metadata$action = 'INSERT' then insert values (c.id, c.tier);
alter task replicate resume;
