-- The MERGE has no clause for a delete, so a customer who is gone stays in the replica.
create table customers (id int, tier varchar);
create table replica (id int, tier varchar);
create stream changed on table customers;

create task replicate warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('changed') as
  merge into replica r
  using (select * from changed where not (metadata$action = 'DELETE' and metadata$isupdate)) c
  on r.id = c.id
  when matched then update set tier = c.tier
  when not matched and c.metadata$action = 'INSERT' then insert values (c.id, c.tier);
alter task replicate resume;
