-- At an earlier version of the table, sql/later_hidings.sql redefines this.
CREATE MACRO is_name_hidden_since(name) AS false;
