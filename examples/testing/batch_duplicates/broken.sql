-- A new key that comes twice in one batch is unmatched twice, and inserted twice.
create table landed (id int, seq int, tier varchar);
create table latest (id int, seq int, tier varchar);
create stream arrivals on table landed append_only = true;

create task apply warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  merge into latest l
  using arrivals a
  on l.id = a.id
  when matched and a.seq > l.seq then update set seq = a.seq, tier = a.tier
  when not matched then insert values (a.id, a.seq, a.tier);
alter task apply resume;
