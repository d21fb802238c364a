name: quoted
hash: datavault4dbt
sources: {name: feed, columns: {id: VARCHAR, state: VARCHAR, at: TIMESTAMP_NTZ, n: NUMBER}, load_time: at}
hubs: {name: thing, key: id, from: feed}
satellites: {name: thing, parent: thing, from: feed, payload: state}
