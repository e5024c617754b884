-- As `edits`, but without the two columns whose masking takes another pass over the table.
CREATE VIEW counted_edits AS
WITH flagged AS NOT MATERIALIZED (FROM with_later_hidings(history)),
visible AS (SELECT * EXCLUDE (page_title_historical, revision_text_bytes_diff) FROM respelled(flagged))
FROM with_editors(visible);
