-- At an earlier version of the table, sql/later_hidings.sql redefines this.
CREATE MACRO is_suppressed_since(wiki, page) AS false;
