-- A delete stays as a row with no tier, which the view hides.
-- A row with no tier is a delete.
create table landed (id int, seq int, tier varchar);
create table latest (id int, seq int, tier varchar);
create stream arrivals on table landed append_only = true;
create view live as select id, tier from latest where tier is not null;

create task apply warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  merge into latest l
  using (select * from arrivals qualify row_number() over (partition by id order by seq desc) = 1) a
  on l.id = a.id
  when matched and a.seq > l.seq then update set seq = a.seq, tier = a.tier
  when not matched then insert values (a.id, a.seq, a.tier);
alter task apply resume;
