-- How many of the chosen edits each author made in each period, without the deleted ones.
CREATE OR REPLACE MACRO live_edits_by_author() AS TABLE
SELECT period_of(event_timestamp) AS period, wiki_id, COLUMNS('^author_'), count(*) AS made
FROM chosen_edits()
WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical)
  AND revision_is_deleted_by_page_deletion IS NOT TRUE
GROUP BY ALL;
