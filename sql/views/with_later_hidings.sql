-- Rows in mwhist's own columns. At an earlier version, sql/later_hidings.sql redefines this.
CREATE MACRO with_later_hidings(source_table) AS TABLE FROM own_columns(source_table);
