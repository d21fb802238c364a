-- The hash runs the columns together, so ('1', '23') and ('12', '3') look like one state.
create table landed (id int, seq int, floor varchar, room varchar);
create table sat_desk (id int, seq int, hashdiff varchar, floor varchar, room varchar);
create stream arrivals on table landed append_only = true;

create task load_sat warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('arrivals') as
  insert into sat_desk
  select a.id, a.seq, a.hashdiff, a.floor, a.room
  from (select *, md5(floor || room) hashdiff from arrivals) a
  left join (select * from sat_desk qualify row_number() over (partition by id order by seq desc) = 1) latest
    on latest.id = a.id
  qualify a.hashdiff is distinct from coalesce(lag(a.hashdiff) over (partition by a.id order by a.seq), latest.hashdiff);
alter task load_sat resume;
