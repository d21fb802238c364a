-- Daily COVID-19 counts by Indian state, from a bucket to three reports.

create storage integration lake
  type = external_stage storage_provider = s3 enabled = true
  storage_aws_role_arn = 'arn:aws:iam::123456789012:role/warehouse-reader'
  storage_allowed_locations = ('s3://health-lake/');

create database covid;

-- The source writes - where it has no figure.
create file format daily_csv
  type = csv skip_header = 1 field_optionally_enclosed_by = '"' null_if = ('-', '');

create stage arrivals
  url = 's3://health-lake/daily/' storage_integration = lake file_format = daily_csv;

-- Dates land as text, since files spell them in two ways.
create table staging (
  day_text string, state string, indian int, foreign_national int, cured int, deaths int, confirmed int,
  loaded_at timestamp_ltz, file_row int);

create pipe landing auto_ingest = true aws_sns_topic = 'arn:aws:sns:us-east-2:123456789012:daily-files' as
  copy into staging
  from (select $2, $4, $5, $6, $7, $8, $9, metadata$start_scan_time, metadata$file_row_number from @arrivals);

create stream fresh on table staging append_only = true;

create table cases (day date, state string, indian int, foreign_national int, cured int, deaths int, confirmed int);

-- A day and state may come twice in one batch. The later row wins.
create task merge_cases warehouse = compute_wh schedule = '1 minute'
  when system$stream_has_data('fresh')
as
  merge into cases c
  using (
    select iff(day_text like '%/%', to_date(day_text, 'DD/MM/YY'), to_date(day_text, 'YYYY-MM-DD')) as day, *
    from fresh
    qualify row_number() over (partition by day, state order by loaded_at desc, file_row desc) = 1
  ) f on c.day = f.day and c.state = f.state
  when matched then update set
    indian = f.indian, foreign_national = f.foreign_national, cured = f.cured, deaths = f.deaths, confirmed = f.confirmed
  when not matched then insert values (f.day, f.state, f.indian, f.foreign_national, f.cured, f.deaths, f.confirmed);

-- The counts are running totals, so a period's figure is that of its last day.
create table monthly (state string, year int, period int, cured int, deaths int, confirmed int);
create table quarterly like monthly;
create table half_yearly like monthly;

create task report_months warehouse = compute_wh after merge_cases as
  insert overwrite into monthly
  select state, year(day), month(day), max_by(cured, day), max_by(deaths, day), max_by(confirmed, day) from cases group by all;

create task report_quarters warehouse = compute_wh after merge_cases as
  insert overwrite into quarterly
  select state, year(day), quarter(day), max_by(cured, day), max_by(deaths, day), max_by(confirmed, day) from cases group by all;

create task report_halves warehouse = compute_wh after merge_cases as
  insert overwrite into half_yearly
  select state, year(day), ceil(month(day) / 6), max_by(cured, day), max_by(deaths, day), max_by(confirmed, day) from cases group by all;

select system$task_dependents_enable('merge_cases');
