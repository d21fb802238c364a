-- A table with a standard and an append-only stream
create table readers (id number(8) not null, name varchar(40), fine number(3));
create stream net_changes on table readers;
create stream arrivals on table readers append_only = true;
select system$stream_has_data('net_changes') as has_data;

-- Five readers join, and both streams show them
insert into readers values (1, 'ash', 0), (2, 'birch', 0), (3, 'cedar', 0), (4, 'elm', 0), (5, 'fir', 0);
select * exclude metadata$row_id from net_changes order by id;
select count(*) as same_row_ids from net_changes join arrivals using (metadata$row_id);

-- DML consumes one stream and leaves the other
create table welcomed (id number(8), name varchar(40));
begin;
insert into welcomed select id, name from arrivals;
commit;
select (select count(*) from net_changes) as net_changes, (select count(*) from arrivals) as arrivals;

-- A SELECT consumes nothing, even in a transaction
begin;
select count(*) as inside from net_changes;
commit;
select count(*) as afterwards from net_changes;

-- DML that keeps no row still consumes them all
insert into welcomed select id, name from net_changes where false;
select count(*) as net_changes from net_changes;

-- A new column makes no changes, and pending rows have its default
create table shelves (id number(8) not null);
create stream new_shelves on table shelves;
insert into shelves values (1), (2);
alter table shelves add column width number default 10 not null;
select * exclude metadata$row_id from new_shelves order by id;

-- A row that comes and goes shows only in the append-only stream
insert into readers values (6, 'gum', 0);
delete from readers where id = 6;
select count(*) as net_changes from net_changes;
select * exclude metadata$row_id from arrivals;

-- An update to the same value is no change, and a real one is a pair
update readers set fine = 0 where id = 3;
select count(*) as net_changes from net_changes;
update readers set fine = 10 where id = 3;
select * exclude metadata$row_id from net_changes order by metadata$action;

-- Several updates net to the first and the last image
update readers set fine = 20 where id = 3;
update readers set fine = 30 where id = 3;
update readers set name = 'cypress' where id = 3;
select * exclude metadata$row_id from net_changes order by metadata$action;
select count(distinct metadata$row_id) as row_ids from net_changes;
