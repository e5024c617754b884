-- Rows in the snapshot's spelling, whichever source they came from, and without hidden values.
CREATE MACRO uniform(source_table) AS TABLE
WITH visible AS (FROM masked(source_table))
FROM respelled(visible);
