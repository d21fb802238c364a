create table orders (id int, item varchar);
create table archive (id int, item varchar, loaded_at timestamp_ltz);
create stream new_orders on table orders append_only = true;
