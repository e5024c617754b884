-- Reads some columns of every row.
SELECT sum(hash(${columns})) FROM ${table};
