create task copy_orders warehouse = {{ warehouse }} when system$stream_has_data('new_orders')
  as insert into archive select id, item, current_timestamp() from new_orders;
alter task copy_orders resume;
