with recursive r (n) as (select 1 union all select n + 1 from r where n < 5) select top 3 * exclude a rename (b as c) from r order by 1 desc nulls last

select a limit, t.* replace (a + 1 as a), from t limit 5 offset :n

((select 1) union (select 2) order by 1) minus select 3 intersect select 4 offset 1 rows fetch first 2 rows only

select * from ((select 1) union select 2) x natural left join (a join b using (id)) asof join c match_condition (x.t >= c.t) on true

select $1, v.$2 from values (1, 2), (3, 4) v (a, b), lateral flatten(input => a, outer => true) f, table(generator(rowcount => 3))

select * from t changes (information => append_only) at (offset => -60) end (timestamp => current_timestamp) c sample row (10 rows) seed (1)

select * from s pivot (sum(a) for q in (any order by q) default on null (0)) p unpivot include nulls (v for k in (a, b as c))

select count(distinct a), listagg(b, ',') within group (order by b), lag(a) ignore nulls over (partition by (a, b) order by c range between interval '1 day' preceding and current row) from t group by a, rollup (b, (c, d)), grouping sets ((), cube (e, f)) having true qualify true

select $1:a, metadata$filename from @db.s.stage/path/ (file_format => 'f', pattern => '.*') t, directory(@s), identifier($name), table('t')

insert overwrite first when a > 0 then into t (a) values (default) into u else into v select 1 a

insert into t (select 1)

update t x set x.a = default, b = 1 from u where x.a = u.a

delete from t using u, (select 1) v where true

merge into t using u on true when matched and a then delete when matched then update all by name when not matched then insert (t.a) values (1)

truncate table if exists t

copy into t (a) from (select $1 from @%t/x) files = ('a', 'b') file_format = (type = csv, null_if = () skip_header = 1) on_error = skip_file_2

copy into 's3://b/p' from t partition by (a || 'x') credentials = (aws_key_id = 'k') header

put file:///tmp/a*.csv @~/in auto_compress = false

get @s/a 'file:///tmp/b'

ls @s pattern = '.*'

start transaction name t

set (a, b) = (1, 'x')

use secondary roles all

call identifier(:p)(1, b => 2)

execute task t using config = $${"a": 1}$$

explain using text select ?

create or replace local temporary table t (id int identity(1, 2) order primary key, b timestamp(3) with time zone default current_timestamp not null comment 'c', c text collate 'en' with masking policy m using (c, b) with tag (a.b = 'c'), constraint k foreign key (id) references u (id) on delete cascade not enforced) cluster by (id) with row access policy p on (id) comment = 'x'

create table t clone u before (statement => last_query_id()) copy grants

create table t using template (select array_agg(object_construct(*)) from table(infer_schema(location => '@s', files => ('a', 'b'))))

create secure recursive view v (a comment 'x', b) copy grants as select 1, 2

create dynamic table d target_lag = downstream warehouse = w as select 1

create external table e (a date as (value:a::date)) partition by (a) with location = @s/p auto_refresh = true file_format = (type = json)

create sequence s with start with = 5 increment by -1 noorder

create stream if not exists s copy grants on external table e at (stream => 'o') insert_only = true

create or alter task t warehouse = identifier($w), timezone = 'UTC' after a, b.c execute as user u when not f() as create table u as select 1

create warehouse w with warehouse_size = 'XSMALL' auto_suspend = 60

create resource monitor m with credit_quota = 10 triggers on 80 percent do notify on 100 percent do suspend

create schema s with managed access

create database d from share a.s

create pipe p auto_ingest = true as copy into t from @s

create function f(a int default 1) returns table (b int) language sql immutable as 'select a'

create procedure p(a out int) returns int not null execute as caller as begin return 1; end

create row access policy p as (a int) returns boolean -> a > 0 comment = 'x'

create tag t allowed_values 'a', 'b'

alter table if exists t add column if not exists a int default 1, b text

alter table t alter (column a set not null, b drop default, c set data type text, d comment 'x', e set masking policy m force)

alter table t drop column if exists a, b

alter table t drop row access policy a, add row access policy b on (c)

alter table t rename column a to b

alter table t drop primary key

alter view v set secure

alter task t unset schedule, finalize

alter warehouse resume if suspended

alter session set timezone = 'UTC', week_start = 1

alter pipe p refresh prefix = 'a'

alter share s add accounts = a.b, c

alter masking policy m set body -> 1

drop function if exists f(number(3, 1), double precision) cascade

undrop schema s

desc result last_query_id()

comment on column t.a is 'x'

show terse tasks like 'a%' in schema starts with 'A' root only limit 2 from 'B'

show future grants in schema s

show masking policies

grant select, create task on future dynamic tables in schema s to r with grant option

grant ownership on procedure p() to role r copy current grants

revoke role a, b from user u

declare
c cursor for select ?; r resultset default (select 1); e exception (-20001, 'x');
begin
open c using (1); fetch c into a, b; close c; r := (execute immediate :s using (a));
for i in reverse 1 to :n do continue; end for; for x in c do break outer; end for outer;
while (a) loop null; end loop; repeat let b := 1; until (b) end repeat;
case a when 1 then call p() into :a; else raise e; end case; return table(r);
exception when e or statement_error continue then raise; when other then return;
end

